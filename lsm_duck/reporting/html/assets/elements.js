// Building blocks. Text enters the page only as text nodes and attribute values, never as markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of present(children)) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const plain =
  (tag, attributes = {}) =>
  (...children) =>
    html(tag, attributes, children);
const [h2, h3, paragraph, bold, small, code] = ["h2", "h3", "p", "b", "small", "code"].map((tag) =>
  plain(tag),
);
const note = plain("p", { class: "note" });
const notice = plain("p", { class: "notice" });
const nameOf = plain("span", { class: "name" });
const controls = plain("div", { class: "controls" });
const sideBySide = (...parts) =>
  html(
    "div",
    { class: halfRoom() < room ? "split" : null },
    parts.map((p) => plain("div")(p)),
  );
const link = (content, onclick) => html("button", { class: "link", onclick }, content);
const facts = (pairs) =>
  html(
    "dl",
    {},
    pairs.map(([term, value]) => [html("dt", {}, term), html("dd", {}, value)]),
  );

/** A menu for `state[key]`. */
function menu(label, key, values, textOf = String) {
  const onchange = (event) => choose({ [key]: values[event.target.selectedIndex] });
  const items = values.map((value) =>
    html("option", { selected: value === state[key] ? "" : null }, textOf(value)),
  );
  return html("label", {}, `${label} `, html("select", { id: `choose-${key}`, onchange }, items));
}

/** Says which of `tables` the results lack, and what follows from that. */
function missingNotice(consequence, ...tables) {
  const absent = tables.filter(lacks);
  if (!absent.length) return null;
  const why = (table) => `${table} ${bundle.left_out[table] ?? "was not built"}`;
  const remedy = bundle
    ? `This bundle lacks tables: ${absent.map(why).join("; ")}.`
    : ["Run ", code(`lsm-duck build ${absent.join(" ")}`), " and report again."];
  return notice(`${consequence} `, remedy);
}
