// The embedded query results.

async function unpack(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function toRows(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, index) => {
    const row = {};
    for (const name of names) row[name] = columns[name][index];
    return row;
  });
}

const { about, results } = await unpack(document.getElementById("content").textContent);
const { roles, analysis, bundle } = about.provenance;

/** The rows that match so far, and the same rows split by each column that was asked about. */
const indexOf = (rows) => ({ rows, byColumn: new Map() });
const indexes = new Map(Object.entries(results).map(([query, c]) => [query, indexOf(toRows(c))]));

function narrowed(index, [column, value]) {
  if (!index.byColumn.has(column)) {
    const groups = new Map();
    for (const row of index.rows) {
      if (!groups.has(row[column])) groups.set(row[column], indexOf([]));
      groups.get(row[column]).rows.push(row);
    }
    index.byColumn.set(column, groups);
  }
  return index.byColumn.get(column).get(value) ?? indexOf([]);
}

/** A query's rows that have these values. */
const rowsOf = (query, values = {}) =>
  Object.entries(values).reduce(narrowed, indexes.get(query) ?? indexOf([])).rows;
const rowOf = (query, values) => rowsOf(query, values)[0];
const distinct = (values) => [...new Set(values)];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const lacks = (table) => about.missing.includes(table);
const pairOf = ([x_variable, y_variable]) => ({ x_variable, y_variable });

// Without evaluated models, the empirical ones are all that there is to look at.
const models = roles.evaluated.length ? roles.evaluated : roles.empirical;
const hasResults = (model, flux) =>
  ["median_metrics", "overview", "loss_ratios", "budget"].some((query) =>
    rowOf(query, { model, flux }),
  );
const fluxes = about.fluxes;
