// What the report opens on: how the chosen model does, and where its error lies.

function scoreSentence(score) {
  return paragraph(
    "Its iNMV is ",
    bold(number(score.inmv)),
    score.inmv_low != null && ` (${interval(score.inmv_low, score.inmv_high)})`,
    `, at ${counted(score.n_sites, "site")}`,
    score.coverage_pct != null && ` and on ${coverage(score.coverage_pct)} of the towers' record`,
    `. The median over sites and metrics is ${number(score.inmv_median)}. `,
    sentencesOn("terms"),
  );
}

function verdictView() {
  if (!roles.benchmarks.length) return notice(NO_BENCHMARKS);
  const score = rowOf("overview", chosen());
  const verdict = (row) => {
    const { text } = rowOf("sentences", { ...chosen(), benchmark: row.benchmark });
    return html("li", {}, verdictBadge(row.verdict), html("span", {}, text));
  };
  const verdicts = worstFirst(rowsOf("verdicts", chosen()), (row) => row.difference);
  return [
    html("ul", { id: "verdicts" }, verdicts.map(verdict)),
    score && scoreSentence(score),
    firstConditionSentence(),
    note(
      about.meanings.inmv,
      score?.resampled &&
        ` Brackets hold 95 % intervals, from resampling whole ${score.resampled}.`,
    ),
    missingNotice("There is no iNMV.", "scores") ??
      missingNotice("Verdicts or intervals are missing.", "head_to_head", "score_intervals"),
  ];
}

/** The parts of one budget: that of a flux, or that of the energy fluxes together. */
function budgetOf(flux, id) {
  const parts = rowsOf("budget", { model: state.model, flux });
  const most = Math.max(...parts.flatMap((part) => [part.model_mse, part.best_models_mse]));
  const bar = (value, colour) =>
    html("i", { class: "bar", style: `width: ${(100 * value) / most}%; background: ${colour}` });
  const digits = Math.max(0, Math.min(4, 2 - Math.floor(Math.log10(most))));
  const squared = (title, key) => ({
    title,
    unit: `(${unitOf(state.flux)})²`,
    digits,
    value: (part) => part[key],
  });
  const columns = [
    {
      title: "Part",
      class: "prose",
      cell: ({ component }) => [bold(component), `: ${about.budget.parts[component]}`],
    },
    squared("Excess", "excess"),
    squared("This model", "model_mse"),
    squared("Best models", "best_models_mse"),
    {
      title: "This model above, the best below",
      class: "bars",
      cell: (part) => [
        bar(part.model_mse, about.budget.colours[part.component]),
        bar(part.best_models_mse, "var(--line)"),
      ],
    },
  ];
  return parts.length > 0 && [paragraph(sentencesOn("budget", flux)), table(id, columns, parts)];
}

const hasEnergyBudget = () => about.budget.energy.split("+").includes(state.flux);

function budgetView() {
  if (!rowOf("budget", chosen())) return missingNotice("There is no error budget.", "error_budget");
  return [
    h3("What its error is made of"),
    budgetOf(state.flux, "budget"),
    hasEnergyBudget() && budgetOf(about.budget.energy, "energy-budget"),
    note(
      `The parts add up to the mean squared error. ${about.meanings.squaredExcess} It is what `,
      "could be won. Shares of it count only the parts in which the model is behind.",
    ),
  ];
}

function diagnosisView() {
  const { model, flux } = state;
  const faults = () => (roles.best.length ? [budgetView(), conditionsView()] : notice(NO_BEST));
  const own = () =>
    roles.evaluated.length
      ? [verdictView(), faults()]
      : [notice("No model is under evaluation: there are only empirical ones."), verdictView()];
  const isAbsent = model && !hasResults(model, flux) && !lacks("metrics");
  const queries = ["verdicts", "overview", "budget", "conditions", "condition_means"];
  return [
    h2(`How ${model ?? "a model"} does on ${flux}`),
    isAbsent ? notice(lacksSentence([model], flux)) : own(),
    overviewView(),
    sqlBehind(
      Object.fromEntries([...queries, "loss_ratios", "median_metrics"].map((q) => [q, chosen()])),
    ),
  ];
}
