// The SQL behind a view, narrowed to what the view shows.

const sqlValue = (value) =>
  typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value);

/**
 * Characters that a shell reads between double quotes are given by their numbers. Only a name can
 * bring one into a query, so each stands in an SQL string.
 */
const shellSafe = (sql) =>
  sql.replace(/["$`\\]|!(?!=)/g, (character) => `' || chr(${character.charCodeAt(0)}) || '`);

/** Gives the same rows as `rowsOf(query, values)`. */
function sqlOf(query, values) {
  const { comment, body } = about.sql[query];
  const tests = Object.entries(values).map(([column, value]) => `${column} = ${sqlValue(value)}`);
  const sql = tests.length ? `select * from (\n${body}\n)\nwhere ${tests.join(" and ")}` : body;
  return `${comment}\n${shellSafe(sql)};`;
}

function sqlBlock([query, values]) {
  const text = html("pre", { "data-query": query }, sqlOf(query, values));
  const outcome = html("span", { class: "note", role: "status" });
  async function onclick() {
    try {
      await navigator.clipboard.writeText(text.textContent);
      outcome.textContent = "Copied.";
    } catch {
      // A page from a server without HTTPS may not write to the clipboard.
      getSelection().selectAllChildren(text);
      outcome.textContent = "The query is selected: copy it with Ctrl+C or Cmd+C.";
    }
  }
  return [controls(html("button", { class: "card", onclick }, `Copy ${query}`), outcome), text];
}

/** `views` maps each query to the values that its rows must have. */
function sqlBehind(views) {
  const isComplete = ([, values]) => Object.values(values).every((value) => value != null);
  return html(
    "details",
    { class: "sql" },
    html("summary", {}, "The SQL behind this view"),
    note("Paste a query between the quotes of ", code('lsm-duck sql "…"'), ", or at its prompt."),
    Object.entries(views).filter(isComplete).map(sqlBlock),
  );
}
