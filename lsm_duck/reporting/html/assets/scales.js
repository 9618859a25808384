// Colour classes, from the scales in palette.py.

const NO_VALUE = "#ffffff";

/** A value on a break belongs to the class above it. An outer break of null is an open end. */
function classes({ title, breaks, colours, labels }) {
  const inner = breaks.slice(1, -1);
  const range = (low, high) => {
    if (low == null) return `below ${short(high)}`;
    return high == null ? `${short(low)} or more` : `${short(low)} to ${short(high)}`;
  };
  return {
    title,
    colour: (value) =>
      value == null ? NO_VALUE : colours[inner.filter((edge) => value >= edge).length],
    entries: colours.map((colour, at) => [colour, labels[at] ?? range(breaks[at], breaks[at + 1])]),
  };
}

const swatch = (colour) => html("i", { class: "swatch", style: `background: ${colour}` });

/** An entry is a label, after its colour or after a sample of its mark. */
function legend({ title, entries }) {
  const keys = entries.map(([key, label]) =>
    html("span", {}, typeof key === "string" ? swatch(key) : key, label),
  );
  return html("div", { class: "legend" }, title && bold(title), keys);
}
