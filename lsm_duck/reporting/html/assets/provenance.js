// Where the results come from, and the settings that made them.

const namesText = (names) => names.join(", ") || "none";

function subjectView() {
  const isSynthetic = about.credits.some(({ source }) => source === "synthetic");
  return [
    note(
      `${counted(roles.evaluated.length, "evaluated model")} at `,
      `${counted(rowsOf("sites").length, "site")}. Benchmarks: ${namesText(roles.benchmarks)}. `,
      warnings.length > 0 &&
        html(
          "a",
          { class: "warning", href: "#findings" },
          `${counted(warnings.length, "warning")} about the inputs.`,
        ),
    ),
    isSynthetic && notice("Synthetic data: these numbers say nothing about the real world."),
    bundle?.sites_chosen &&
      notice(
        "These sites were chosen from a larger experiment. Pooled results describe them alone.",
      ),
  ];
}

function settingFacts() {
  const { lsm_duck, built, training } = about.provenance;
  const limits = Object.entries(analysis.limits).map(([driver, ends]) => {
    const [low, high] = ends.map((end) => short(displayed(driver, end)));
    return `${driver} ${low} to ${high} ${unitOf(driver)}`;
  });
  return facts([
    ["Built", `${built}, by lsm-duck ${lsm_duck}`],
    ...(bundle ? [["Exported", bundle.exported]] : []),
    ["Version of the lake", about.version],
    ["Evaluated models", namesText(roles.evaluated)],
    ["Benchmarks", namesText(roles.benchmarks)],
    ["Best empirical models", namesText(roles.best)],
    ["Timesteps scored", analysis.timesteps],
    ["Forcing for any training", training.forcing],
    ["Energy closure", analysis.closure],
    ["Bias in iNMV", analysis.as_published ? "signed, as in the published scripts" : "absolute"],
    ["Bins", `${analysis.bins} for each of ${limits.join("; ")}`],
    ["Resamples", `up to ${count(analysis.resamples)}, with seed ${analysis.seed}`],
    ...(about.missing.length ? [["Missing tables", about.missing.join(", ")]] : []),
  ]);
}

function provenanceView() {
  const columns = [
    { title: "Source", class: "whole", value: (row) => row.source },
    { title: "Sites", digits: 0, value: (row) => row.sites.length },
    { title: "Licence", value: (row) => row.licence },
    { title: "Citation", value: (row) => row.citation },
  ];
  return [
    html("h2", {}, "Provenance"),
    settingFacts(),
    html("h3", {}, "The towers' data"),
    table("credit-table", columns, about.credits),
    note(
      "Any query on this page runs with ",
      html("code", {}, "lsm-duck sql"),
      " on the lake or bundle.",
    ),
  ];
}
