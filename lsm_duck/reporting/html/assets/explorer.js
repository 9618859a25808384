// One model's fingerprint on two drivers: in all weather, or around one of its conditions.

// `suits` says whether a quantity can be shown, given the chosen condition.
const QUANTITIES = {
  excess: {
    label: "Excess absolute error",
    scale: () => about.fluxScales[state.flux].excess,
    suits: (condition) => condition != null,
  },
  loss_ratio: { label: "Loss ratio", scale: () => about.scales.loss_ratio },
  mean_error: { label: "Mean error", scale: () => about.fluxScales[state.flux].error },
  n_sites: { label: "Contributing sites", scale: () => about.scales.n_sites },
  n: { label: "Timesteps", scale: () => about.scales.n },
  all_models: {
    label: "Loss ratio of all models",
    scale: () => about.scales.loss_ratio,
    suits: (condition) => condition == null && !lacks("combined_fingerprints"),
  },
};
const quantityNames = () =>
  Object.keys(QUANTITIES).filter((name) => QUANTITIES[name].suits?.(state.condition) ?? true);
const showsAllModels = () => state.show === "all_models";
const conditionRanks = () => distinct(rowsOf("condition_pixels", chosen()).map(({ rank }) => rank));
const driverPairs = () => (state.condition ? conditionPairs(state.condition) : analysis.pairs);
const pairText = (text) => text.replace(",", " and ");

/** The query that has the fingerprint of a pair of drivers, and the values that pick its rows. */
function pixelSource(pair) {
  if (state.condition) return ["condition_pixels", { ...conditionKey(state.condition), ...pair }];
  if (showsAllModels()) return ["combined_pixels", { flux: state.flux, ...pair }];
  return ["pixels", { ...chosen(), ...pair }];
}

function fingerprintOf(pair) {
  if (state.condition) return conditionFingerprint(state.condition, pair);
  // The axes span the bins of every model, so that models compare.
  const all = rowsOf("pixels", { flux: state.flux, ...pair });
  const axes = ["x", "y"].map((axis) => {
    const driver = pair[`${axis}_variable`];
    const used = new Set(all.map((pixel) => pixel[`${axis}_bin`]));
    const bins = rowsOf("bins", { driver }).filter(({ bin }) => used.has(bin));
    return evenAxis(driver, used.has(null) ? [...bins, { bin: null }] : bins);
  });
  return { axes, pixels: rowsOf(...pixelSource(pair)) };
}

const pixelFacts = (pixel) => [
  ["Loss ratio", percent(pixel.loss_ratio)],
  "excess" in pixel
    ? ["Excess absolute error", fluxError(pixel.flux, pixel.excess)]
    : ["95 % interval", interval(pixel.loss_ratio_low, pixel.loss_ratio_high, 1, " %")],
  ["Losses", count(pixel.losses)],
  ["Judged timesteps", count(pixel.n)],
  ["Mean error", fluxError(pixel.flux, pixel.mean_error)],
  ["Sites", count(pixel.n_sites)],
];
const combinedFacts = (pixel) => [
  ["Loss ratio, root mean square", percent(pixel.loss_ratio)],
  ["Models", count(pixel.n_models)],
  ["Judged timesteps", `${count(pixel.n)} (${percent(pixel.timesteps_pct, 2)})`],
];

function pairCards(colour) {
  const card = (drivers) =>
    html(
      "button",
      {
        class: "card",
        "aria-pressed": String(drivers) === state.drivers,
        onclick: () => choose({ drivers: String(drivers) }),
      },
      thumbnail(fingerprintOf(pairOf(drivers)), colour),
      drivers.join(", "),
    );
  return html("div", { class: "pairs" }, driverPairs().map(card));
}

function edgeFacts(pair) {
  const row = rowOf("edges", { ...chosen(), ...pair });
  const text = (ratio, n) => `${percent(ratio)} of ${counted(n, "timestep")}`;
  return (
    row && [
      h3("Losses in rare and in common weather"),
      facts([
        ["In the rarest pixels", text(row.edge_loss_ratio, row.edge_n)],
        ["In the commonest", text(row.centre_loss_ratio, row.centre_n)],
      ]),
      note("The rarest pixels hold up to 5 % of the timesteps, and the commonest about half."),
    ]
  );
}

function similarFacts() {
  const rows = rowsOf("similarity", chosen()).slice(0, 5);
  const fact = (row) => [`${row.other_model}, ${row.other_flux}`, number(row.correlation)];
  return (
    rows.length > 0 && [
      h3("The most similar fingerprints"),
      facts(rows.map(fact)),
      note("Each is the correlation of the loss ratios in all pixels but the small ones."),
    ]
  );
}

/** What stands beside the fingerprint, and the queries behind that. */
function besideFingerprint(pair) {
  if (state.condition) {
    const key = conditionKey(state.condition);
    const condition = rowOf("conditions", key);
    return [condition && conditionSummary(condition), { condition_bounds: key }];
  }
  if (showsAllModels()) return [null, { bins: {} }];
  const queries = { bins: {}, edges: { ...chosen(), ...pair }, similarity: chosen() };
  return [[edgeFacts(pair), similarFacts()], queries];
}

function fingerprint() {
  const pair = pairOf(state.drivers.split(","));
  const shown = fingerprintOf(pair);
  if (!shown.pixels.length) {
    const drivers = hasResults(state.model, state.flux) ? ` on ${pairText(state.drivers)}` : "";
    return notice(lacksSentence([state.model], state.flux + drivers));
  }
  const scale = classes(QUANTITIES[state.show].scale());
  const colour = (pixel) => scale.colour(pixel[showsAllModels() ? "loss_ratio" : state.show]);
  const picture = [
    heatmap("heatmap", shown, colour, showsAllModels() ? combinedFacts : pixelFacts),
    note(shown.bounds && outlineSentence(shown), pixelSentences(shown), howToRead()),
  ];
  const [beside, queries] = besideFingerprint(pair);
  return [
    legend(scale),
    sideBySide(picture, [driverPairs().length > 1 && pairCards(colour), beside]),
    sqlBehind({ ...Object.fromEntries([pixelSource(pair)]), ...queries }),
  ];
}

function whyNoFingerprints() {
  if (!roles.best.length) return notice(NO_BEST);
  const reason = analysis.pairs.length
    ? "No evaluated model has a timestep that can be judged."
    : "A fingerprint takes a pair of drivers, and this experiment has none.";
  return missingNotice("There are no fingerprints.", "fingerprints") ?? notice(reason);
}

function explorerView() {
  if (!state.condition && !rowOf("pixels"))
    return [h2("The weather in which a model loses"), whyNoFingerprints()];
  const subject = showsAllModels() ? "the models lose" : `${state.model} loses`;
  const conditionName = (rank) =>
    rank ? `${rank}. ${rowOf("conditions", conditionKey(rank))?.words ?? ""}` : "none";
  const ranks = OPTIONS.condition();
  return [
    h2(`The weather in which ${subject} on ${state.flux}`),
    note(
      "A fingerprint sorts the timesteps of all sites into pixels, by two drivers. ",
      about.meanings.loss,
      state.condition && ` ${about.meanings.excess}`,
    ),
    controls(
      ranks.length > 1 && menu("Condition", "condition", ranks, conditionName),
      menu("Drivers", "drivers", driverPairs().map(String), pairText),
      menu("Show", "show", quantityNames(), (name) => QUANTITIES[name].label),
    ),
    fingerprint(),
    missingNotice(
      "Parts of this view are missing.",
      ...["fingerprint_intervals", "combined_fingerprints", "edges", "similarity"],
    ),
  ];
}
