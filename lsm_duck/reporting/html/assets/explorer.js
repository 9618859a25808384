// One model's fingerprint on two drivers.

const QUANTITIES = {
  loss_ratio: { label: "Loss ratio", scale: () => about.scales.loss_ratio },
  mean_error: { label: "Mean error", scale: () => about.errorScales[state.flux] },
  n_sites: { label: "Contributing sites", scale: () => about.scales.n_sites },
  n: { label: "Timesteps", scale: () => about.scales.n },
  all_models: { label: "Loss ratio of all models", scale: () => about.scales.loss_ratio },
};
const quantityNames = () =>
  Object.keys(QUANTITIES).filter(
    (name) => name !== "all_models" || !lacks("combined_fingerprints"),
  );
const showsAllModels = () => state.show === "all_models";
const driverPairs = () => analysis.pairs;
const chosenPair = () => pairOf(driverPairs().find((drivers) => String(drivers) === state.drivers));

/** Its axes span the bins of every model, so that models compare. */
function fingerprintOf(pair) {
  const { flux } = state;
  const axes = ["x", "y"].map((axis) => {
    const driver = pair[`${axis}_variable`];
    const used = new Set(rowsOf("pixels", { flux, ...pair }).map((pixel) => pixel[`${axis}_bin`]));
    const bins = rowsOf("bins", { driver }).filter(({ bin }) => used.has(bin));
    return binAxis(driver, bins, used.has(null));
  });
  const pixels = showsAllModels()
    ? rowsOf("combined_pixels", { flux, ...pair })
    : rowsOf("pixels", { ...chosen(), ...pair });
  return { id: "heatmap", axes, pixels, openBins: [0, analysis.bins - 1] };
}

const modelFacts = (pixel) => [
  ["Loss ratio", percent(pixel.loss_ratio)],
  ["95 % interval", interval(pixel.loss_ratio_low, pixel.loss_ratio_high, 1, " %")],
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

function describePixel({ axes: [across, up], openBins }, pixel) {
  const words = [binText(across, pixel.x_bin, openBins), binText(up, pixel.y_bin, openBins)];
  return [
    bold(words.map((text) => html("div", {}, text))),
    facts(showsAllModels() ? combinedFacts(pixel) : modelFacts(pixel)),
    isThin(pixel) && note(`With fewer than ${about.thin} timesteps, this is mostly noise.`),
  ];
}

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

function fingerprint() {
  const pair = chosenPair();
  const shown = fingerprintOf(pair);
  if (!shown.pixels.length) return notice(lacksSentence([state.model], state.flux));
  const scale = classes(QUANTITIES[state.show].scale());
  const colour = (pixel) => scale.colour(pixel[showsAllModels() ? "loss_ratio" : state.show]);
  const picture = [
    heatmap(shown, colour, (pixel) => describePixel(shown, pixel)),
    note(
      `Small pixels have fewer than ${about.thin} timesteps. `,
      shown.pixels.some((pixel) => pixel.x_bin == null || pixel.y_bin == null) &&
        "The strip marked “n/a” has the timesteps at which that driver is missing. ",
      howToRead(),
    ),
  ];
  const beside = [pairCards(colour), !showsAllModels() && [edgeFacts(pair), similarFacts()]];
  return [legend(scale), sideBySide(picture, beside)];
}

function whyNoFingerprints() {
  if (!roles.best.length) return notice(NO_BEST);
  const reason = analysis.pairs.length
    ? "No evaluated model has a timestep that can be judged."
    : "A fingerprint takes a pair of drivers, and this experiment has none.";
  return missingNotice("There are no fingerprints.", "fingerprints") ?? notice(reason);
}

function explorerView() {
  if (!rowOf("pixels")) return [h2("The weather in which a model loses"), whyNoFingerprints()];
  const { model, flux } = state;
  const pair = chosenPair();
  return [
    h2(
      `The weather in which ${showsAllModels() ? "the models lose" : `${model} loses`} on ${flux}`,
    ),
    note(
      "A fingerprint sorts the timesteps of all sites into pixels, by two drivers. A timestep is " +
        `a loss if the model's error is larger than that of ${listed(roles.best)}, the best ` +
        "empirical models. The loss ratio is the share of a pixel's timesteps that are losses. " +
        `An equally good, independent model would lose ${percent(100 / (roles.best.length + 1), 0)}.`,
    ),
    controls(
      menu("Drivers", "drivers", driverPairs().map(String), (text) => text.replace(",", " and ")),
      menu("Show", "show", quantityNames(), (name) => QUANTITIES[name].label),
    ),
    fingerprint(),
    missingNotice(
      "Parts of this view are missing.",
      ...["fingerprint_intervals", "combined_fingerprints", "edges", "similarity"],
    ),
    sqlBehind({
      ...(showsAllModels()
        ? { combined_pixels: { flux, ...pair } }
        : {
            pixels: { model, flux, ...pair },
            edges: { model, flux, ...pair },
            similarity: { model, flux },
          }),
      bins: {},
    }),
  ];
}
