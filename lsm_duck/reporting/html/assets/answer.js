// Which benchmarks each model beats, where it loses, and how sure that is.

const hasInmv = roles.benchmarks.length > 0 && !lacks("scores");
const hasVerdicts = rowsOf("verdicts").length > 0;
const hasLosses = rowsOf("worst_weather").length > 0;
const NO_BEST = "There are no best empirical models to lose to, so there are no losses.";
const NO_BENCHMARKS = "There are no benchmarks, so there is no iNMV.";
const EVEN_RATIO = percent(100 / (roles.best.length + 1), 0);
const pairIndex = (row) =>
  analysis.pairs.findIndex(([x, y]) => x === row.x_variable && y === row.y_variable);

function fluxCard(flux) {
  const judged = models.filter((model) => rowOf("verdicts", { model, flux }));
  const always = (verdict) =>
    judged.filter(
      (model) => rowsOf("verdicts", { model, flux, verdict }).length === roles.benchmarks.length,
    );
  const listed = (names) =>
    names.length > 3 ? `${names.length} of ${judged.length} models` : names.join(", ") || "none";
  return card(
    flux === state.flux,
    () => choose({ flux }),
    html("span", {}, html("b", {}, flux), " ", small(about.meanings[flux].split(",")[0])),
    judged.length > 0 && [
      html("span", {}, "Beats every benchmark: ", html("b", {}, listed(always("beats")))),
      html("span", {}, "Loses to every one: ", html("b", {}, listed(always("loses")))),
    ],
  );
}

/** Dots with whiskers on one scale, on which the benchmarks' range from 0 to 1 is shaded. */
function whiskerColumn(rows) {
  const values = rows.flatMap(({ score }) => [score?.inmv, score?.inmv_low, score?.inmv_high]);
  const finite = [0, 1, ...values.filter((value) => value != null)];
  const x = linear(Math.min(...finite), Math.max(...finite), 6, 104);
  const cell = ({ score }) =>
    score?.inmv != null &&
    svg(
      "svg",
      { width: 110, height: 26, "aria-hidden": true },
      svg("rect", { x: x(0), width: Math.max(1, x(1) - x(0)), height: 26, fill: "#d3dae4" }),
      score.inmv_low != null &&
        svg("line", {
          x1: x(score.inmv_low),
          x2: x(score.inmv_high),
          y1: 13,
          y2: 13,
          stroke: "black",
        }),
      svg("circle", { cx: x(score.inmv), cy: 13, r: 3.5 }),
    );
  return { title: "", class: "whiskers", unit: "0 to 1 shaded", cell };
}

function inmvColumns(rows) {
  const cell = ({ score }) => [
    html("b", {}, number(score?.inmv)),
    score?.inmv_low != null && small(interval(score.inmv_low, score.inmv_high)),
  ];
  return [
    { title: "Sites", digits: 0, value: ({ score }) => score?.n_sites },
    { title: "iNMV", unit: "lower is better", digits: 2, value: ({ score }) => score?.inmv, cell },
    whiskerColumn(rows),
    { title: "Median", digits: 2, value: ({ score }) => score?.inmv_median },
  ];
}

function verdictColumn(benchmark) {
  const find = ({ model }) => rowOf("verdicts", { model, flux: state.flux, benchmark });
  const describe = (row) =>
    facts([
      ["iNMV minus the benchmark's", number(row.difference)],
      ["95 % interval", interval(row.difference_low, row.difference_high)],
      ["Resampled", row.resampled],
    ]);
  const badge = (row) =>
    html("span", { class: `verdict ${row.verdict}`, ...withTip(() => describe(row)) }, row.verdict);
  return {
    title: `vs ${benchmark}`,
    value: (row) => find(row)?.difference,
    cell: (row) => (find(row) ? badge(find(row)) : MISSING),
  };
}

function worstWeather({ worst }) {
  if (!worst) return MISSING;
  if (worst.n == null) return small("No pixel surely stands out.");
  const { model, flux } = worst;
  const pair = pairOf([worst.x_variable, worst.y_variable]);
  const pixels = rowsOf("pixels", { model, flux, ...pair });
  const explore = () =>
    choose({ model, pair: pairIndex(worst), quantity: "loss_ratio" }, "explorer");
  return html(
    "button",
    { class: "weather", onclick: explore },
    thumbnail(flux, pair, pixels, (pixel) => lossClasses.colour(pixel.loss_ratio)),
    html(
      "span",
      {},
      html("span", { class: "link" }, pixelText(worst)),
      small(`Loses ${percent(worst.loss_ratio)} (${lossInterval(worst)})`),
      small(`of ${counted(worst.n, "timestep")} at ${counted(worst.n_sites, "site")}`),
      small(`Mean error ${fluxError(flux, worst.mean_error)}`),
    ),
  );
}

const LOSS_COLUMNS = [
  { title: "Loss ratio", unit: "%", digits: 1, value: ({ worst }) => worst?.overall_loss_ratio },
  { title: "Where it loses most", cell: worstWeather },
];

function answerTable() {
  const { flux } = state;
  const rows = models
    .filter((model) => hasResults(model, flux))
    .map((model) => ({
      model,
      score: rowOf("overview", { model, flux }),
      worst: rowOf("worst_weather", { model, flux }),
    }));
  const columns = [
    modelColumn(),
    hasVerdicts ? roles.benchmarks.map(verdictColumn) : [],
    hasInmv ? inmvColumns(rows) : [],
    hasLosses ? LOSS_COLUMNS : [],
  ].flat();
  const bestFirst = sorted(rows, columns, { title: "iNMV", sign: 1 });
  return table("answer-table", columns, bestFirst, { isChosen: isChosenModel });
}

function medianTable() {
  const find = ({ model }, metric) => rowOf("median_metrics", { model, flux: state.flux, metric });
  const rows = [...roles.evaluated, ...roles.empirical].map((model) => ({ model }));
  const columns = [
    modelColumn(roleOf),
    { title: "Sites", digits: 0, value: (row) => find(row, "mbe").n_sites },
    ...metricColumns(Object.keys(METRICS), (row, metric) => find(row, metric)?.value),
  ];
  const scored = rows.filter((row) => find(row, "mbe"));
  if (!scored.length) return null;
  const summary = html("summary", {}, "The metrics of every model, as medians over sites");
  const open = hasInmv ? null : "";
  return html("details", { id: "medians", open }, summary, table("median-table", columns, scored));
}

function answerNotes() {
  const units = new Set(rowsOf("overview", { flux: state.flux }).map((row) => row.resampled));
  units.delete(null);
  return [
    hasInmv &&
      note(
        "iNMV puts seven metrics at every site on a scale from the best benchmark (0) to the " +
          "worst (1), and averages them; the median of the same terms is less swayed by one site. ",
        units.size > 0 && `Intervals are 95 %, from resampling whole ${[...units].join(" or ")}. `,
        hasVerdicts && "A verdict is unclear unless the interval of the difference excludes 0.",
      ),
    hasLosses &&
      note(
        `A loss is a timestep with a larger error than every best empirical model has ` +
          `(${roles.best.join(", ")}). An equally good, independent model would lose ` +
          `${EVEN_RATIO}. The weather named is the worst of the solid pixels, which have at least ` +
          `${about.thin} timesteps and, where possible, ${about.fewSites} sites. ` +
          `It must be surely above both that ${EVEN_RATIO} and the model's own ratio, allowing ` +
          "for the number of pixels. As the worst of many it still leans high: ",
        html("code", {}, "lsm-duck explain"),
        " tests such conditions on other sites.",
      ),
  ];
}

function answerGaps() {
  const without = models.filter((model) => !hasResults(model, state.flux));
  const withBenchmarks = () => [
    missingNotice("There is no iNMV.", "scores") ??
      missingNotice("Verdicts or intervals are missing.", "head_to_head", "score_intervals"),
  ];
  return [
    without.length > 0 && note(`No results for ${state.flux}: ${without.join(", ")}.`),
    !roles.evaluated.length &&
      notice("No model is under evaluation: there are only empirical ones."),
    roles.benchmarks.length ? withBenchmarks() : notice(NO_BENCHMARKS),
  ];
}

function answerView() {
  return [
    html("div", { class: "cards" }, fluxes.map(fluxCard)),
    html("h2", {}, `How each model does on ${state.flux}`),
    (hasInmv || hasLosses) && answerTable(),
    answerGaps(),
    answerNotes(),
    medianTable(),
    sqlBehind("verdicts", "overview", "worst_weather", "median_metrics"),
  ];
}
