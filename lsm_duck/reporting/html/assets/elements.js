// Building blocks. Text enters the page only as text nodes and attribute values, never as markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(element, attributes, children) {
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

const small = (...children) => html("small", {}, children);
const note = (...children) => html("p", { class: "note" }, children);
const notice = (...children) => html("p", { class: "notice" }, children);
const nameOf = (text) => html("span", { class: "name" }, text);
const link = (content, onclick) => html("button", { class: "link", onclick }, content);
const card = (isChosen, onclick, ...children) =>
  html("button", { class: "card", "aria-pressed": isChosen, onclick }, children);
const facts = (pairs) =>
  html(
    "dl",
    {},
    pairs.map(([term, value]) => [html("dt", {}, term), html("dd", {}, value)]),
  );

/** A menu for `state[key]`. Each option is a value and its label. */
function menu(label, key, options) {
  const onchange = (event) => choose({ [key]: options[event.target.selectedIndex][0] });
  const items = options.map(([value, text]) =>
    html("option", { selected: value === state[key] ? "" : null }, text),
  );
  return html("label", {}, `${label} `, html("select", { id: `choose-${key}`, onchange }, items));
}

function sqlBehind(...queries) {
  const texts = queries.map((query) => html("pre", {}, about.sql[query]));
  return html("details", { class: "sql" }, html("summary", {}, "The SQL behind this view"), texts);
}

/** Says which of `tables` the results lack, and what follows from that. */
function missingNotice(consequence, ...tables) {
  const absent = tables.filter(lacks);
  if (!absent.length) return null;
  const why = (table) => `${table} ${bundle.left_out[table] ?? "was not built"}`;
  const remedy = bundle
    ? `This bundle lacks tables: ${absent.map(why).join("; ")}.`
    : ["Run ", html("code", {}, `lsm-duck build ${absent.join(" ")}`), " and report again."];
  return notice(`${consequence} `, remedy);
}

const tip = document.getElementById("tip");

/** Attributes that show `content()` beside the pointer. */
function withTip(content) {
  const place = ({ clientX, clientY }) => {
    const along = (at, size, room) => Math.max(2, at + 16 + size > room ? at - 16 - size : at + 16);
    tip.style.left = `${along(clientX, tip.offsetWidth, document.documentElement.clientWidth)}px`;
    tip.style.top = `${along(clientY, tip.offsetHeight, innerHeight)}px`;
  };
  return {
    onmouseenter(event) {
      tip.replaceChildren(...present([content()]));
      tip.hidden = false;
      place(event);
    },
    onmousemove: place,
    onmouseleave: () => (tip.hidden = true),
  };
}
