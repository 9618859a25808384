// Colour classes and axis ticks.

const ERROR_COLOURS = ["#40216b", "#8073ac", "#beb7dd", "#dedede", "#fdd49e", "#f1a340", "#b35806"];
const COUNT_COLOURS = ["#fde725", "#90d743", "#35b779", "#21918c", "#31688e", "#443983", "#440154"];
const NO_VALUE = "#ffffff";

/** A value on a break belongs to the class above it. There is one more colour than breaks. */
function classes(breaks, colours, labels = rangeLabels(breaks)) {
  const colour = (value) =>
    value == null ? NO_VALUE : colours[breaks.filter((edge) => value >= edge).length];
  return { colour, entries: labels.map((label, index) => [colours[index], label]) };
}

function rangeLabels(breaks) {
  const between = breaks.slice(1).map((edge, index) => `${short(breaks[index])} to ${short(edge)}`);
  return [`below ${short(breaks[0])}`, ...between, `${short(breaks.at(-1))} or more`];
}

const lossClasses = classes(
  about.lossBreaks.slice(1, -1),
  about.lossColours,
  rangeLabels(about.lossBreaks).slice(1, -1),
);
const inmvClasses = classes(
  [0, 0.5, 1, 2],
  [0, 1, 2, 4, 6].map((at) => about.lossColours[at]),
);

/** Fixed for each flux, so that models compare. */
function errorClasses(flux) {
  const sizes = flux === "NEE" ? [0.5, 2, 5] : [5, 20, 60];
  return classes([...sizes.map((size) => -size).reverse(), ...sizes], ERROR_COLOURS);
}

/** `starts` are the first counts of each class after the one that starts at 1. */
function countClasses(starts, most = Infinity) {
  const breaks = starts.filter((start) => start <= most);
  const labels = [1, ...breaks].map((start, index) => {
    const end = (breaks[index] ?? most + 1) - 1;
    if (end === Infinity) return `${count(start)} or more`;
    return end === start ? count(start) : `${count(start)} to ${count(end)}`;
  });
  return classes(breaks, COUNT_COLOURS, labels);
}

function legend(title, entries) {
  const keys = entries.map(([colour, label]) =>
    html("span", {}, html("i", { style: `background: ${colour}` }), label),
  );
  return html("div", { class: "legend" }, html("b", {}, title), keys);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.max(0, Math.floor(high / step + 1e-9) - first + 1);
  return Array.from({ length }, (_, index) => (first + index) * step);
}

function ticks(low, high, most = 8) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = [1, 2, 5, 10].map((size) => size * power).find((s) => (high - low) / s <= most);
  return multiples(step, low, high);
}

const linear = (low, high, start, end) => (value) =>
  start + ((value - low) / (high - low)) * (end - start);
