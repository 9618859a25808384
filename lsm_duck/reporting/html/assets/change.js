// What a change did: from model A, the baseline, to model B.

const changePairs = () =>
  analysis.pairs.filter((drivers) => rowOf("change_pixels", pairOf(drivers))).map(String);

/** A column for `row[key]`, with its interval below it. */
const changeColumn = (title, unit, key, digits) => ({
  title,
  unit,
  digits,
  value: (row) => row[key],
  cell: (row) => withInterval(row[key], row[`${key}_low`], row[`${key}_high`], digits, signed),
});
const errorChangeColumn = () =>
  changeColumn("Change in absolute error", unitOf(state.flux), "excess", fluxDigits(state.flux));

function changedMetrics() {
  const label = ({ metric }) => {
    if (metric === "inmv") return "iNMV";
    const { label, unit } = about.metrics.find(({ name }) => name === metric.replace("abs_", ""));
    return [
      label,
      metric.startsWith("abs_") && ", without its sign",
      small(unit ?? unitOf(state.flux)),
    ];
  };
  const columns = [
    { title: "Mean over sites", cell: label },
    { title: "A", digits: 3, value: (row) => row.a },
    { title: "B", digits: 3, value: (row) => row.b },
    changeColumn("B minus A", null, "change", 3),
    { title: "Verdict", cell: (row) => verdictBadge(row.verdict) },
  ];
  const badness = ({ metric, verdict }) =>
    metric === "inmv" ? 2 : ({ worse: 1, better: -1 }[verdict] ?? 0);
  const rows = rowsOf("change_metrics", { flux: state.flux });
  return table("change-metrics", columns, worstFirst(rows, badness));
}

function changedConditions(way) {
  const { flux } = state;
  const rows = rowsOf(`change_${way}`, { flux });
  if (!rows.length) return paragraph(`No condition stands out in which it got ${way}.`);
  const meanError = (title, key) => ({
    title,
    unit: unitOf(flux),
    digits: fluxDigits(flux),
    value: (row) => row[key],
  });
  const columns = [
    { title: `It got ${way} with`, class: "prose", cell: (row) => row.words },
    errorChangeColumn(),
    { title: "Timesteps", unit: "%", digits: 1, value: (row) => row.timesteps_pct },
    { title: "Sites", digits: 0, value: (row) => row.n_sites },
    meanError("Mean error of A", "reference_mean_error"),
    meanError("Mean error of B", "mean_error"),
  ];
  return table(`change-${way}`, columns, rows);
}

function changedPlaces(kind, title) {
  const rows = rowsOf(`change_${kind}`, { flux: state.flux });
  const inmv = (side) => ({
    title: `iNMV of ${side.toUpperCase()}`,
    digits: 2,
    value: (row) => row[`inmv_${side}`],
  });
  const open = ({ name }) => choose({ section: "sites", site: name }, "site-detail");
  const name = (row) =>
    kind === "sites" ? link(nameOf(row.name), () => open(row)) : nameOf(row.name);
  const columns = [
    { title, value: (row) => row.name, cell: name },
    errorChangeColumn(),
    ...(rows.some((row) => row.inmv_a != null) ? ["a", "b"].map(inmv) : []),
  ];
  return table(
    `change-${kind}`,
    columns,
    worstFirst(rows, (row) => row.excess),
    { tall: true },
  );
}

function changedPixels() {
  const { flux } = state;
  const pair = pairOf(state.pair.split(","));
  const pixels = rowsOf("change_pixels", { flux, ...pair });
  const axes = ["x", "y"].map((side) => evenAxis(pair[`${side}_variable`], binsOf(pixels, side)));
  const scale = classes(about.fluxScales[flux].change);
  const changeFacts = (pixel) => [
    ["Change in absolute error", fluxError(flux, pixel.absolute_error_change)],
    ["Change in loss ratio", `${signed(pixel.loss_ratio_change, 1)} points`],
    ["Timesteps", count(pixel.n)],
    ["Sites", count(pixel.n_sites)],
  ];
  const colour = (pixel) => scale.colour(pixel.absolute_error_change);
  return [
    h3("By weather"),
    controls(menu("Drivers", "pair", changePairs(), pairText)),
    legend(scale),
    heatmap("change-heatmap", { axes, pixels }, colour, changeFacts),
    note(pixelSentences({ pixels }), howToRead()),
  ];
}

function changeView() {
  const { a, b, summary, states } = about.comparison;
  const { flux } = state;
  const ofFlux = () => [
    h3(`The metrics of ${flux}`),
    changedMetrics(),
    note(about.meanings.metrics),
    h3(`The conditions in which ${flux} changed`),
    ["worse", "better"].map(changedConditions),
    sideBySide(
      [h3("By site, the worst first"), changedPlaces("sites", "Site")],
      [h3("By vegetation"), changedPlaces("vegetation", "Vegetation")],
    ),
    state.pair && changedPixels(),
  ];
  return [
    h2(`What changed from ${a} (A) to ${b} (B)`),
    summary.map((text) => paragraph(text)),
    note(
      "Every change is B minus A on the timesteps that both have, with its 95 % interval below " +
        "it, so an error that got smaller has a change below 0. For the same in full, run ",
      code("lsm-duck compare"),
      ".",
      states.length > 0 && ` The values of ${listed(states)} are those of A.`,
    ),
    rowOf("change_overall", { flux }) ? ofFlux() : notice(`The two share no timestep of ${flux}.`),
  ];
}
