// What was noticed or repaired in the inputs.

const MOST_FINDINGS = 500;
const warnings = rowsOf("findings", { severity: "warning" });

const findingCounts = (rows) =>
  `${counted(rows.length, "finding")}, with ` +
  counted(rows.filter(({ severity }) => severity === "warning").length, "warning");

function findingTable(id, rows) {
  const subject = (row) => present([row.model, row.site, row.variable]).join(", ");
  const columns = [
    {
      title: "About",
      value: subject,
      cell: (row) => [nameOf(subject(row)), html("small", { class: row.severity }, row.severity)],
    },
    { title: "Message", class: "prose", value: (row) => row.message },
  ];
  return [
    table(id, columns, rows, { tall: true, most: MOST_FINDINGS }),
    rows.length > MOST_FINDINGS &&
      note(`These are ${MOST_FINDINGS} of ${count(rows.length)}. Search or sort to see others.`),
  ];
}

let search = "";

function matchesSearch(row) {
  const text = Object.values(row).join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

function findingsView() {
  const all = rowsOf("findings");
  const heading = h2("Findings about the inputs");
  if (!all.length) {
    const absent = missingNotice("The findings are missing.", "findings");
    return [heading, absent ?? paragraph("Nothing was repaired or worth noting.")];
  }
  const list = html("div", {}, findingTable("finding-table", all.filter(matchesSearch)));
  const oninput = (event) => {
    search = event.target.value;
    list.replaceChildren(...present(findingTable("finding-table", all.filter(matchesSearch))));
  };
  return [
    heading,
    controls(
      html("label", {}, "Search ", html("input", { type: "search", value: search, oninput })),
      findingCounts(all),
    ),
    all.length > warnings.length &&
      html(
        "p",
        { class: "on-paper" },
        `There are ${counted(all.length, "finding")}. Only the warnings are printed.`,
      ),
    list,
    sqlBehind({ findings: {} }),
  ];
}
