// Draws the page from the address, and again whenever that changes.

const VIEWS = {
  diagnosis: ["Diagnosis", diagnosisView],
  change: ["Change", changeView],
  fingerprints: ["Fingerprints", explorerView],
  sites: ["Sites", sitesView],
  filters: ["Filters", filtersView],
  findings: ["Findings", findingsView],
  provenance: ["Provenance", provenanceView],
};
// The width of A4 within its margins, in CSS pixels.
const PRINTED_WIDTH = 700;
const FOCUSABLE = "a, button, input, select, summary, [tabindex]";
const main = document.querySelector("main");

function navigationView() {
  const tab = (section) =>
    html(
      "a",
      { href: addressOf({ section }), "aria-current": section === state.section ? "page" : null },
      VIEWS[section][0],
    );
  return [
    controls(models.length > 0 && menu("Model", "model", models), menu("Flux", "flux", fluxes)),
    html("div", { class: "tabs" }, OPTIONS.section().map(tab)),
  ];
}

/** Keeps what the reader had opened, scrolled and focused. */
function redraw(part, content) {
  const all = (selector) => [...part.querySelectorAll(selector)];
  const keyOf = (element) => element.id || `${element.closest("table")?.id} ${element.textContent}`;
  const focused = all(FOCUSABLE).find((element) => element === document.activeElement);
  const key = focused && keyOf(focused);
  const scrolled = all(".scroll").map(({ id, scrollLeft, scrollTop }) => [
    id,
    scrollLeft,
    scrollTop,
  ]);
  const opened = new Map(all("details").map((details) => [details.className, details.open]));
  part.replaceChildren(...present(content));
  for (const details of all("details"))
    details.open = opened.get(details.className) ?? details.open;
  for (const [id, left, top] of scrolled) document.getElementById(id)?.scrollTo(left, top);
  if (focused)
    (all(FOCUSABLE).find((each) => keyOf(each) === key) ?? part).focus({ preventScroll: true });
}

function draw(width = main.clientWidth) {
  closeTip();
  room = width;
  const before = state.section;
  const unknown = readAddress().map(([key, text]) =>
    notice(`The link asks for the ${key} “${text}”, which this report does not have.`),
  );
  redraw(document.getElementById("subject"), [subjectView(), unknown]);
  redraw(document.querySelector("nav"), navigationView());
  for (const id of OPTIONS.section()) {
    const section = document.getElementById(id);
    section.classList.toggle("current", id === state.section);
    redraw(section, VIEWS[id][1]());
  }
  document.title = present([state.model, state.flux, VIEWS[state.section][0]]).join(" · ");
  if (before && before !== state.section) {
    scrollTo(0, 0);
    if (!document.activeElement.closest("nav"))
      document.getElementById(state.section).focus({ preventScroll: true });
  }
}

addEventListener("popstate", () => draw());
addEventListener("resize", () => main.clientWidth !== room && draw());
addEventListener("beforeprint", () => draw(PRINTED_WIDTH));
addEventListener("afterprint", () => draw());
draw();
