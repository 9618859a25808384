// Every model on every flux, side by side.

const hasInmv = roles.benchmarks.length > 0 && !lacks("scores");
const NO_BEST = "There are no best empirical models to lose to, so there are no losses.";
const NO_BENCHMARKS = "There are no benchmarks, so there is no iNMV.";

const withInterval = (value, low, high, digits = 2, text = number) => [
  text(value, digits),
  low != null && small(`${text(low, digits)} to ${text(high, digits)}`),
];
const verdictBadge = (verdict) => html("span", { class: `verdict ${verdict}` }, verdict);

function budgetCell({ model, flux }) {
  const parts = rowsOf("budget", { model, flux });
  if (!parts.length) return MISSING;
  const [own, best] = ["model_mse", "best_models_mse"].map((key) => sum(parts.map((p) => p[key])));
  return [
    best > 0 && `${number(own / best)} × the best`,
    own > best && small(`most excess: ${parts[0].component}`),
  ];
}

function conditionCell({ model, flux }) {
  const first = rowOf("conditions", { model, flux });
  if (!first) return small("None stands out.");
  const open = () => choose({ section: "fingerprints", model, flux, condition: 1 });
  return lacks("condition_fingerprints") ? first.words : link(first.words, open);
}

function verdictsCell({ model, flux }) {
  const rows = rowsOf("verdicts", { model, flux });
  return distinct(rows.map(({ verdict }) => verdict)).map((verdict) => {
    const names = rows.filter((row) => row.verdict === verdict).map((row) => row.benchmark);
    return html("div", { class: "verdicts" }, verdictBadge(verdict), " ", names.join(", "));
  });
}

/** By iNMV or, where there is none, by the normalised mean error. Those without results are last. */
const modelsWorstFirst = (flux = state.flux) =>
  worstFirst(models, (model) =>
    hasInmv
      ? rowOf("overview", { model, flux })?.inmv
      : rowOf("median_metrics", { model, flux, metric: "nme" })?.value,
  );

function overviewTable(flux) {
  const rows = modelsWorstFirst(flux)
    .filter((model) => hasResults(model, flux))
    .map((model) => ({
      model,
      flux,
      ...rowOf("overview", { model, flux }),
      ...rowOf("loss_ratios", { model, flux }),
    }));
  const columns = present([
    {
      title: "Model",
      value: ({ model }) => model,
      cell: ({ model }) => link(nameOf(model), () => choose({ model, flux }, "diagnosis")),
    },
    rowOf("verdicts") && { title: "Verdicts", cell: verdictsCell },
    hasInmv && [
      {
        title: "iNMV",
        unit: "95 % interval",
        digits: 2,
        value: (row) => row.inmv,
        cell: (row) => withInterval(row.inmv, row.inmv_low, row.inmv_high),
      },
      {
        title: "Sites",
        unit: "coverage",
        digits: 0,
        value: (row) => row.n_sites,
        cell: (row) => [
          count(row.n_sites),
          row.coverage_pct != null && small(coverage(row.coverage_pct)),
        ],
      },
    ],
    rowOf("loss_ratios") && {
      title: "Loss ratio",
      unit: "%",
      digits: 1,
      value: (row) => row.loss_ratio,
    },
    rowOf("budget") && { title: "Squared error", class: "whole", cell: budgetCell },
    rowOf("conditions") && [
      { title: "First condition", class: "prose", cell: conditionCell },
      hasInmv && {
        title: "iNMV if fixed",
        digits: 2,
        value: ({ model }) => rowOf("conditions", { model, flux })?.inmv_if_fixed,
      },
    ],
  ]);
  const isChosen = (row) => isChosenModel(row) && flux === state.flux;
  return (
    rows.length > 0 && columns.length > 1 && table(`overview-${flux}`, columns, rows, { isChosen })
  );
}

function medianTable() {
  const find = ({ model }, metric) => rowOf("median_metrics", { model, flux: state.flux, metric });
  const rows = [...roles.evaluated, ...roles.empirical].map((model) => ({ model }));
  const scored = worstFirst(
    rows.filter((row) => find(row, "nme")),
    (row) => find(row, "nme").value,
  );
  const columns = [
    modelColumn(roleOf),
    { title: "Sites", digits: 0, value: (row) => find(row, "nme").n_sites },
    ...metricColumns(about.metrics, (row, metric) => find(row, metric)?.value),
  ];
  const summary = html(
    "summary",
    {},
    `Every model's metrics of ${state.flux}, as medians over sites`,
  );
  return (
    scored.length > 0 &&
    html("details", { open: hasInmv ? null : "" }, summary, [
      table("median-table", columns, scored),
      note(about.meanings.metrics),
    ])
  );
}

function overviewView() {
  const ofFlux = (flux) => {
    const absent = models.filter((model) => !hasResults(model, flux));
    return [
      h3(`${flux}: ${variables.get(flux).meaning}`),
      overviewTable(flux),
      absent.length > 0 && !lacks("metrics") && note(lacksSentence(absent, flux)),
    ];
  };
  return [
    h2("Every model and flux, the worst model first"),
    rowOf("loss_ratios") && note(about.meanings.loss),
    fluxes.map(ofFlux),
    medianTable(),
  ];
}
