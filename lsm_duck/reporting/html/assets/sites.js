// The towers: a map, one site in full, and a table.

const hasSiteInmv = roles.benchmarks.length > 0 && !lacks("site_scores");
const resultAt = ({ site }) => rowOf("site_results", { ...chosen(), site }) ?? {};
const openSite = ({ site }) => choose({ site }, "site-detail");
/** By iNMV or, where there is none, by the normalised mean error. */
const badness = (result) => (hasSiteInmv ? result.inmv : result.nme);
const sitesWorstFirst = () => worstFirst(rowsOf("sites"), (tower) => badness(resultAt(tower)));

function describeTower(tower) {
  const result = resultAt(tower);
  return [
    bold(tower.site),
    facts([
      ["Vegetation", tower.igbp ?? MISSING],
      ["Record", `${tower.first_day} to ${tower.last_day}`],
      ["iNMV", number(result.inmv)],
      ["Timesteps scored", count(result.n)],
    ]),
  ];
}

// Sites from the worst benchmark up to this iNMV share a colour, or a small gap would look grave.
const LEAST_CUT = 1.5;

/** The colours beyond the worst benchmark share out the sites that lie there, however far. */
function inmvClasses(values) {
  const { breaks, colours } = about.scales.inmv;
  const beyond = values.filter((value) => value > breaks.at(-2)).sort((a, b) => a - b);
  const cuts = about.beyondColours
    .map((_, at, all) => beyond[Math.floor((at * beyond.length) / all.length)])
    .slice(1);
  const unit = 10 ** Math.floor(Math.log10(Math.min(cuts[1], cuts.at(-1) - cuts[0]) / 2));
  const rounded = unit > 0 ? cuts.map((cut) => Math.floor(cut / unit) * unit) : [];
  const inner = distinct(rounded.filter((cut) => cut >= LEAST_CUT));
  return classes({
    ...about.scales.inmv,
    breaks: [...breaks.slice(0, -1), ...inner, null],
    colours: [...colours.slice(0, -1), ...about.beyondColours.slice(0, inner.length + 1)],
  });
}

function mapOfSites() {
  const towers = sitesWorstFirst();
  const [placed, shown] = [regionNames()[0], state.region].map((name) => new Set(towersIn(name)));
  const scale = inmvClasses(present(towers.map((tower) => resultAt(tower).inmv)));
  const colour = (tower) => scale.colour(resultAt(tower).inmv);
  const unscored = towers.some((t) => resultAt(t).inmv == null) ? [[NO_VALUE, "no value"]] : [];
  const unplaced = towers.filter((tower) => !placed.has(tower)).map(({ site }) => site);
  const first = (tower) => tower.site === state.site;
  const drawn = distinct(withFirst(towers, first)).filter((tower) => shown.has(tower));
  return [
    placed.size > 0 && [
      regionNames().length > 2 && controls(menu("Map of", "region", regionNames())),
      hasSiteInmv && legend({ ...scale, entries: [...scale.entries, ...unscored] }),
      siteMap(drawn, { colour, describe: describeTower, open: openSite }),
      note(
        hasSiteInmv && "At an iNMV of 0 a model equals the best benchmark, and at 1 the worst. ",
        "The ring marks the site that is shown below.",
      ),
    ],
    unplaced.length > 0 && note(`The map lacks the coordinates of ${listed(unplaced)}.`),
  ];
}

const resultColumns = (find, metrics) => [
  ...(hasSiteInmv ? [{ title: "iNMV", digits: 2, value: (row) => find(row).inmv }] : []),
  ...metricColumns(metrics, (row, metric) => find(row)[metric]),
  { title: "Timesteps", digits: 0, value: (row) => find(row).n },
];

function siteTable() {
  const columns = [
    {
      title: "Site",
      value: ({ site }) => site,
      cell: (tower) => link(nameOf(tower.site), () => openSite(tower)),
    },
    { title: "Vegetation", value: (tower) => tower.igbp, cell: (tower) => tower.igbp ?? MISSING },
    ...resultColumns(resultAt, about.metrics),
  ];
  const isChosen = ({ site }) => site === state.site;
  return table("site-table", columns, sitesWorstFirst(), { tall: true, isChosen });
}

function siteFacts(tower) {
  const degrees = (value, sides) => `${number(Math.abs(value))}°${sides[+(value >= 0)]}`;
  const { site, latitude, longitude, igbp } = tower;
  return note(
    latitude != null &&
      longitude != null &&
      `${site} lies at ${degrees(latitude, "SN")}, ${degrees(longitude, "WE")}. `,
    igbp && `Its IGBP vegetation class is ${igbp}. `,
    `Its record runs from ${tower.first_day} to ${tower.last_day}, `,
    about.isDaily
      ? `in ${counted(tower.timesteps, "day")}.`
      : `in ${counted(tower.timesteps, "step")} of ${count(tower.step_minutes)} minutes.`,
  );
}

function siteDetail() {
  const { site, flux } = state;
  const resultOf = (model) => rowOf("site_results", { model, flux, site });
  const rows = worstFirst(present([...roles.evaluated, ...roles.empirical].map(resultOf)), badness);
  const absent = models.filter((model) => !resultOf(model));
  const columns = [modelColumn(roleOf), ...resultColumns((row) => row, about.metrics)];
  const findings = rowsOf("findings", { site });
  return [
    h3(`${flux} at ${site}`),
    controls(
      menu(
        "Site",
        "site",
        rowsOf("sites").map((tower) => tower.site),
      ),
    ),
    siteFacts(rowOf("sites", { site })),
    !lacks("metrics") && !rows.length && notice(`No model has results for ${flux} at ${site}.`),
    rows.length > 0 && absent.length > 0 && notice(lacksSentence(absent, `${flux} at ${site}`)),
    (rows.length > 0 || lacks("metrics")) && html("div", { id: "cycles" }, cyclesView()),
    rows.length > 0 && [
      table("site-models", columns, rows, { isChosen: isChosenModel }),
      note("In this table, each model is scored on all the timesteps that it covers."),
      note(about.meanings.metrics),
    ],
    findings.length > 0 &&
      html(
        "details",
        {},
        html("summary", {}, `The inputs at ${site} have ${findingCounts(findings)}`),
        findingTable("site-findings", findings),
      ),
  ];
}

function absentSites() {
  const { model, flux } = state;
  const absent = rowsOf("sites").filter((tower) => !resultAt(tower).n);
  if (!model || !absent.length || lacks("metrics")) return null;
  if (!hasResults(model, flux)) return notice(lacksSentence([model], flux));
  const names = listed(
    absent.map(({ site }) => site),
    "disjunction",
  );
  const where =
    absent.length > 8 ? `${absent.length} of the ${rowsOf("sites").length} sites` : names;
  return notice(lacksSentence([model], `${flux} at ${where}`));
}

function sitesView() {
  const { model, flux, site } = state;
  return [
    h2(model ? `${model} on ${flux}, site by site` : "Sites"),
    missingNotice("Results by site are missing.", "metrics", "site_scores"),
    absentSites(),
    mapOfSites(),
    html("div", { id: "site-detail", tabindex: -1 }, siteDetail()),
    h3(model ? `${model} at every site, the worst first` : "Every site"),
    siteTable(),
    sqlBehind({
      site_results: { model, flux },
      cycles: { site: results.cycles && site, flux },
      sites: {},
    }),
  ];
}
