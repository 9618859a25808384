// What was noticed or repaired in the inputs.

const MOST_FINDINGS = 500;
const warnings = rowsOf("findings", { severity: "warning" });

function findingTable(id, rows) {
  const named = (title, key) => ({
    title,
    value: (row) => row[key],
    cell: (row) => nameOf(row[key]),
  });
  const columns = [
    {
      title: "Severity",
      value: (row) => row.severity,
      cell: ({ severity }) => html("span", { class: severity }, severity),
    },
    named("Model", "model"),
    named("Site", "site"),
    named("Variable", "variable"),
    { title: "Message", value: (row) => row.message },
  ];
  return [
    table(id, columns, rows, { tall: true, most: MOST_FINDINGS }),
    rows.length > MOST_FINDINGS &&
      note(`Showing ${MOST_FINDINGS} of ${count(rows.length)}. Search or sort to see others.`),
  ];
}

function findingsView() {
  const all = rowsOf("findings");
  const heading = html("h2", {}, "Findings about the inputs");
  if (!all.length) {
    const absent = missingNotice("The findings are missing.", "findings");
    return [heading, absent ?? html("p", {}, "Nothing was repaired or worth noting.")];
  }
  const list = html("div", {}, findingTable("finding-table", all));
  const oninput = (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    const matches = (row) => {
      const text = Object.values(row).join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    };
    list.replaceChildren(...present(findingTable("finding-table", all.filter(matches))));
  };
  return [
    heading,
    html(
      "div",
      { class: "controls" },
      html("label", {}, "Search ", html("input", { type: "search", oninput })),
      `${counted(all.length, "finding")}, with ${counted(warnings.length, "warning")}`,
    ),
    list,
    sqlBehind("findings"),
  ];
}
