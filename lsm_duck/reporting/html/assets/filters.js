// Filtered scores, each beside its controls.

const FILTER_MEANINGS = new Map(Object.entries(about.filters));
const isLossFilter = (row) => analysis.thresholds.some((at) => row.filter === `lrf${at}`);

/** A column that is blank where the control does not apply, and a dash where it has no value. */
const controlColumn = (title, unit, key, applies, digits = 2) => ({
  title,
  unit,
  digits,
  value: (row) => row[key],
  cell: (row) => applies(row) && number(row[key], digits),
});

const FILTER_COLUMNS = [
  {
    title: "Filter",
    value: (row) => row.filter,
    cell: (row) => [nameOf(row.filter), small(FILTER_MEANINGS.get(row.filter))],
  },
  { title: "Removed", unit: "%", digits: 1, value: (row) => row.removed_pct },
  {
    title: "iNMV",
    unit: "against unfiltered benchmarks",
    digits: 2,
    value: (row) => row.inmv,
    cell: (row) => [
      number(row.inmv),
      row.inmv_low != null && small(interval(row.inmv_low, row.inmv_high)),
    ],
  },
  controlColumn("Like for like", "iNMV", "like_for_like", (row) => row.filter !== "none"),
  controlColumn("Shuffled", "iNMV", "shuffled", isLossFilter),
  controlColumn("Held out", "iNMV", "held_out", isLossFilter),
  controlColumn("Alone in their cell", "% of timesteps", "alone_pct", isLossFilter, 0),
];

function filterTable() {
  if (!roles.benchmarks.length) return notice(NO_BENCHMARKS);
  const absent = missingNotice(
    "A filtered score is shown only with its controls.",
    "scores",
    "controls",
  );
  const rows = rowsOf("filters", chosen());
  if (absent || !rows.length)
    return (
      absent ?? notice(`${state.model ?? "This report"} has no filtered score of ${state.flux}.`)
    );
  const unfiltered = { ...rowOf("overview", chosen()), filter: "none", removed_pct: 0 };
  return [
    table("filter-table", FILTER_COLUMNS, [unfiltered, ...rows]),
    note(
      "A filter leaves timesteps out of the model's score. A gain is a fall in iNMV from the row ",
      "“none”, and the range below a score is its 95 % interval. ",
      rows.some(isLossFilter)
        ? `${about.meanings.controls} ${about.meanings.cell}`
        : about.meanings.likeForLike,
    ),
    sqlBehind({ filters: chosen() }),
  ];
}

const filtersView = () => [
  h2(`What filters do to ${state.model ?? "a model"} on ${state.flux}`),
  filterTable(),
];
