// Where the results come from, and the settings that made them.

const VALUES_USED = { all: "measured and gap-filled", measured: "measured only" };
const namesText = (names) => names.join(", ") || "none";

function subjectView() {
  const isSynthetic = about.credits.some(({ source }) => source === "synthetic");
  return [
    note(
      `This report covers ${counted(roles.evaluated.length, "model")} at `,
      `${counted(rowsOf("sites").length, "flux tower")}. `,
      roles.benchmarks.length > 0 &&
        `The benchmarks are empirical models of the fluxes: ${listed(roles.benchmarks)}. `,
      about.isDaily && "All scores are of daily means. ",
      warnings.length > 0 &&
        link(
          html(
            "span",
            { class: "warning" },
            `See ${counted(warnings.length, "warning")} about the inputs.`,
          ),
          () => choose({ section: "findings" }),
        ),
    ),
    isSynthetic &&
      notice("These data are synthetic, so the numbers say nothing about the real world."),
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
    return withUnit(`${driver} ${low} to ${high}`, driver);
  });
  return facts([
    ["Built", `${built}, by lsm-duck ${lsm_duck}`],
    ...(bundle ? [["Exported", bundle.exported]] : []),
    ["Version of the lake", about.version],
    ["Evaluated models", namesText(roles.evaluated)],
    ["Benchmarks", namesText(roles.benchmarks)],
    ["Best empirical models", namesText(roles.best)],
    ["Timesteps scored", `${VALUES_USED[analysis.timesteps]}${about.isDaily ? ", as daily means" : ""}`],
    ["Weather used in training", VALUES_USED[training.forcing]],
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
    { title: "Licence", class: "prose", value: (row) => row.licence },
    { title: "Citation", class: "prose", value: (row) => row.citation },
  ];
  return [
    h2("Provenance"),
    settingFacts(),
    h3("The towers' data"),
    table("credit-table", columns, about.credits),
    note("The map's coastlines are from Natural Earth, which is in the public domain."),
  ];
}
