// Draws each part of the page, and draws it again when a choice that it shows has changed.

const choicesView = () => [
  menu(
    "Flux",
    "flux",
    fluxes.map((flux) => [flux, flux]),
  ),
  models.length > 0 &&
    menu(
      "Model",
      "model",
      models.map((model) => [model, model]),
    ),
];

const PARTS = [
  ["subject", subjectView, []],
  ["choices", choicesView, ["flux", "model"]],
  ["answer", answerView, ["flux", "model"]],
  ["explorer", explorerView, ["flux", "model", "pair", "quantity"]],
  ["filters", filtersView, ["flux", "model"]],
  ["sites", sitesView, ["flux", "model", "site"]],
  ["findings", findingsView, []],
  ["provenance", provenanceView, []],
];
const drawnFor = new Map();

/** Keeps what the reader had opened, scrolled and focused. */
function redraw(part, content) {
  const focused = document.activeElement?.id;
  const scrolled = [...part.querySelectorAll(".scroll")].map(({ id, scrollTop }) => [
    id,
    scrollTop,
  ]);
  const opened = [...part.querySelectorAll("details")].map((details) => details.open);
  part.replaceChildren(...present(content));
  part
    .querySelectorAll("details")
    .forEach((details, at) => (details.open = opened[at] ?? details.open));
  for (const [id, top] of scrolled) document.getElementById(id)?.scrollTo({ top });
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function draw() {
  tip.hidden = true;
  for (const [id, view, keys] of PARTS) {
    const choices = JSON.stringify(keys.map((key) => state[key]));
    if (drawnFor.get(id) !== choices) redraw(document.getElementById(id), view());
    drawnFor.set(id, choices);
  }
}

state.pair = Math.max(0, pairIndex(rowOf("worst_weather", chosen()) ?? {}));
document.addEventListener("choice", draw);
draw();
