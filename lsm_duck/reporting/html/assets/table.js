// A sortable table. A column has a `title` and may have a `unit`, a `value(row)` to sort by and
// show, `digits` if that is a number, and a `cell(row)` to show instead.

// By table, so that an order outlasts a change of model or flux.
const orders = new Map();

/** Rows without a value come last, in either direction. */
const sorted = (rows, value, sign) =>
  [...rows].sort((one, other) => {
    const [a, b] = [value(one), value(other)];
    if (a == null || b == null) return (a == null) - (b == null);
    return sign * (typeof a === "string" ? a.localeCompare(b) : a - b);
  });
const worstFirst = (rows, badness) => sorted(rows, badness, -1);

const alignment = (column) => (column.digits == null ? column.class : "number");

function bodyCell(column, row) {
  const text = (value) => (column.digits == null ? value : number(value, column.digits));
  const content = column.cell ? column.cell(row) : text(column.value(row));
  return html("td", { class: alignment(column) }, content);
}

function headCell(column, order, onclick) {
  const label = [bold(column.title), column.unit && small(column.unit)];
  const direction = order?.sign > 0 ? "ascending" : "descending";
  return html(
    "th",
    { class: alignment(column), "aria-sort": order?.title === column.title ? direction : null },
    column.value ? html("button", { onclick }, label) : label,
  );
}

function table(id, columns, rows, { tall = false, isChosen = () => false, most = Infinity } = {}) {
  const element = html("table", { id });
  const sortBy = ({ title }, index) => {
    const order = orders.get(id);
    orders.set(id, { title, sign: order?.title === title ? -order.sign : 1 });
    draw();
    element.rows[0].cells[index].firstChild.focus({ preventScroll: true });
  };
  const line = (row) =>
    html(
      "tr",
      { class: isChosen(row) ? "chosen" : null },
      columns.map((c) => bodyCell(c, row)),
    );
  function draw() {
    const order = orders.get(id);
    const heads = columns.map((column, at) => headCell(column, order, () => sortBy(column, at)));
    const by = columns.find(({ title }) => title === order?.title);
    const shown = by ? sorted(rows, by.value, order.sign) : rows;
    element.replaceChildren(
      html("thead", {}, html("tr", {}, heads)),
      html("tbody", {}, shown.slice(0, most).map(line)),
    );
  }
  draw();
  return html("div", { id: `${id}-frame`, class: tall ? "scroll tall" : "scroll" }, element);
}

const modelColumn = (role = () => null) => ({
  title: "Model",
  value: (row) => row.model,
  cell: ({ model }) => [
    models.includes(model) ? link(nameOf(model), () => choose({ model })) : nameOf(model),
    role(model) && small(role(model)),
  ],
});

function roleOf(model) {
  if (roles.evaluated.includes(model)) return null;
  const names = { benchmarks: "benchmark", best: "best" };
  const own = Object.keys(names).filter((role) => roles[role].includes(model));
  return own.map((role) => names[role]).join(", ") || "empirical";
}

const isChosenModel = (row) => row.model === state.model;
