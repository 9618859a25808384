// The towers: a map, a table, and one site's results in full.

const hasSiteInmv = roles.benchmarks.length > 0 && !lacks("site_scores");
const resultAt = ({ site }) => rowOf("site_results", { ...chosen(), site }) ?? {};
const periodOf = (tower) => `${tower.first_day} to ${tower.last_day}`;
const isPlaced = ({ latitude, longitude }) =>
  latitude != null && longitude != null && Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180;

function describeTower(tower) {
  const result = resultAt(tower);
  return [
    html("b", {}, tower.site),
    facts([
      ["Vegetation", tower.igbp ?? MISSING],
      ["Record", periodOf(tower)],
      ["iNMV", number(result.inmv)],
      ["Timesteps scored", count(result.n)],
    ]),
  ];
}

function mapOfSites() {
  const towers = rowsOf("sites");
  const placed = towers.filter(isPlaced);
  const colour = (tower) => inmvClasses.colour(resultAt(tower).inmv);
  const unplaced = towers.length - placed.length;
  return [
    placed.length > 0 && [
      hasSiteInmv && legend("iNMV", [...inmvClasses.entries, [NO_VALUE, "no value"]]),
      siteMap(placed, { colour, describe: describeTower }),
    ],
    unplaced > 0 && note(`Not on the map, for lack of coordinates: ${counted(unplaced, "site")}.`),
  ];
}

const resultColumns = (find, metrics) => [
  { title: "Timesteps", digits: 0, value: (row) => find(row).n },
  ...(hasSiteInmv ? [{ title: "iNMV", digits: 2, value: (row) => find(row).inmv }] : []),
  ...metricColumns(metrics, (row, metric) => find(row)[metric]),
];

function siteTable() {
  const columns = [
    {
      title: "Site",
      value: ({ site }) => site,
      cell: ({ site }) => link(nameOf(site), () => choose({ site }, "site-detail")),
    },
    { title: "Vegetation", value: (tower) => tower.igbp, cell: (tower) => tower.igbp ?? MISSING },
    { title: "Latitude", unit: "°N", digits: 2, value: (tower) => tower.latitude },
    { title: "Longitude", unit: "°E", digits: 2, value: (tower) => tower.longitude },
    ...resultColumns(resultAt, ["mbe", "rmse", "nme", "corr"]),
  ];
  const isChosen = ({ site }) => site === state.site;
  return table("site-table", columns, rowsOf("sites"), { tall: true, isChosen });
}

function siteDetail() {
  const { site, flux } = state;
  if (site == null)
    return note("Choose a site, on the map or in the table, to see all its results.");
  const tower = rowOf("sites", { site });
  const rows = present(
    [...roles.evaluated, ...roles.empirical].map((model) =>
      rowOf("site_results", { model, flux, site }),
    ),
  );
  const columns = [modelColumn(roleOf), ...resultColumns((row) => row, Object.keys(METRICS))];
  const findings = rowsOf("findings", { site });
  return [
    html("h3", {}, `Every model on ${flux} at ${site}`),
    note(
      `${periodOf(tower)}, ${counted(tower.timesteps, "step")} of ${tower.step_minutes} minutes. `,
      "Each model's metrics are over the timesteps that it covers.",
    ),
    rows.length
      ? table("site-models", columns, rows, { isChosen: isChosenModel })
      : notice(`There are no metrics of ${flux} here.`),
    findings.length > 0 && [
      html("h3", {}, `Findings at ${site}`),
      findingTable("site-findings", findings),
    ],
  ];
}

const sitesView = () => [
  html("h2", {}, state.model ? `${state.model} on ${state.flux}, site by site` : "Sites"),
  missingNotice("Results by site are missing.", "metrics", "site_scores"),
  mapOfSites(),
  siteTable(),
  html("div", { id: "site-detail" }, siteDetail()),
  sqlBehind("sites", "site_results"),
];
