// What the report opens on: how the chosen model does, and where its error lies.

const INMV_MEANING =
  "iNMV is the independent normalised metric value. It puts seven metrics at every site on a " +
  "scale from the best benchmark (0) to the worst (1), and averages them. Lower is better, and " +
  "above 1 is worse than the worst benchmark.";

const VERDICT_COLUMNS = [
  { title: "Benchmark", value: (row) => row.benchmark, cell: (row) => nameOf(row.benchmark) },
  { title: "Verdict", value: (row) => row.verdict, cell: verdictBadge },
  {
    title: "iNMV minus the benchmark's",
    unit: "95 % interval",
    digits: 2,
    value: (row) => row.difference,
    cell: (row) => withInterval(row.difference, row.difference_low, row.difference_high),
  },
];

function verdictView() {
  if (!roles.benchmarks.length) return notice(NO_BENCHMARKS);
  const [score, verdicts] = [rowOf("overview", chosen()), rowsOf("verdicts", chosen())];
  return [
    score &&
      paragraph(
        `${state.model} has an iNMV of `,
        bold(number(score.inmv)),
        ` at ${counted(score.n_sites, "site")}`,
        score.inmv_low != null &&
          `, with a 95 % interval of ${interval(score.inmv_low, score.inmv_high)}`,
        `. The median over its sites and metrics is ${number(score.inmv_median)}.`,
      ),
    verdicts.length > 0 &&
      table(
        "verdict-table",
        VERDICT_COLUMNS,
        worstFirst(verdicts, (row) => row.difference),
      ),
    note(
      INMV_MEANING,
      score?.resampled && ` The intervals come from resampling whole ${score.resampled}.`,
    ),
    missingNotice("There is no iNMV.", "scores") ??
      missingNotice("Verdicts or intervals are missing.", "head_to_head", "score_intervals"),
  ];
}

function diagnosisView() {
  const { model, flux } = state;
  const isAbsent = model && !hasResults(model, flux) && !lacks("metrics");
  return [
    h2(`How ${model ?? "a model"} does on ${flux}`),
    !roles.evaluated.length &&
      notice("No model is under evaluation: there are only empirical ones."),
    isAbsent ? notice(lacksSentence([model], flux)) : verdictView(),
    overviewView(),
    sqlBehind({
      verdicts: { model, flux },
      overview: { model, flux },
      loss_ratios: { model, flux },
      median_metrics: { model, flux },
    }),
  ];
}
