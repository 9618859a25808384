// One model's fingerprint on two drivers.

const QUANTITIES = {
  loss_ratio: { label: "Loss ratio", unit: () => "%", classes: () => lossClasses },
  mean_error: { label: "Mean error", unit: unitOf, classes: errorClasses },
  n_sites: {
    label: "Contributing sites",
    classes: () => countClasses([2, 3, 5, 10, 20, 50], rowsOf("sites").length),
  },
  n: { label: "Timesteps", classes: () => countClasses([10, 100, 1e3, 1e4, 1e5, 1e6]) },
  all_models: { label: "Loss ratio of all models", unit: () => "%", classes: () => lossClasses },
};

const showsAllModels = () => state.quantity === "all_models";
const pixelsOf = (pair) =>
  showsAllModels()
    ? rowsOf("combined_pixels", { flux: state.flux, ...pair })
    : rowsOf("pixels", { ...chosen(), ...pair });

const modelFacts = (pixel) => [
  ["Loss ratio", percent(pixel.loss_ratio)],
  ["95 % interval", lossInterval(pixel)],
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

function describePixel(pixel) {
  return [
    html("b", {}, pixelText(pixel)),
    facts(showsAllModels() ? combinedFacts(pixel) : modelFacts(pixel)),
    isThin(pixel) && note(`Thin: fewer than ${about.thin} timesteps.`),
  ];
}

function pairCards(colour) {
  const pairCard = (drivers, index) => {
    const pair = pairOf(drivers);
    const picture = thumbnail(state.flux, pair, pixelsOf(pair), colour);
    return card(index === state.pair, () => choose({ pair: index }), picture, drivers.join(", "));
  };
  return html("div", { class: "pairs" }, analysis.pairs.map(pairCard));
}

function edgeFacts(pair) {
  const row = rowOf("edges", { ...chosen(), ...pair });
  const text = (ratio, n) => `${percent(ratio)} of ${counted(n, "timestep")}`;
  return (
    row && [
      html("h3", {}, "Losses in rare and in common weather"),
      facts([
        ["Edge", text(row.edge_loss_ratio, row.edge_n)],
        ["Centre", text(row.centre_loss_ratio, row.centre_n)],
      ]),
      note(
        "The edge is the rarest pixels, with up to 5 % of the timesteps. The centre holds half.",
      ),
    ]
  );
}

function similarFacts() {
  const rows = rowsOf("similarity", chosen()).slice(0, 5);
  const fact = (row) => [`${row.other_model}, ${row.other_flux}`, number(row.correlation)];
  return (
    rows.length > 0 && [
      html("h3", {}, "Most similar fingerprints"),
      facts(rows.map(fact)),
      note("Correlation of the loss ratios, over all driver pairs and without thin pixels."),
    ]
  );
}

function fingerprint() {
  const pair = pairOf(analysis.pairs[state.pair]);
  const pixels = pixelsOf(pair);
  if (!pixels.length) return notice(`${state.model} has no judged timestep of ${state.flux}.`);
  const quantity = QUANTITIES[state.quantity];
  const scale = quantity.classes(state.flux);
  const colour = (pixel) => scale.colour(pixel[showsAllModels() ? "loss_ratio" : state.quantity]);
  const worst = !showsAllModels() && rowOf("worst_weather", chosen());
  const outlined = worst && pairIndex(worst) === state.pair ? worst : null;
  const unit = quantity.unit ? ` (${quantity.unit(state.flux)})` : "";
  const chart = [
    heatmap(state.flux, pair, pixels, { colour, describe: describePixel, outlined }),
    note(
      `Point at a pixel for its numbers. Small marks have fewer than ${about.thin} timesteps. `,
      outlined && "The outlined pixel is the one named above. ",
      state.quantity === "mean_error" && "An error is simulated minus observed. ",
      pixels.some((pixel) => pixel.x_bin == null || pixel.y_bin == null) &&
        "The strip marked “n/a” has the timesteps at which that driver is missing.",
    ),
  ];
  const beside = [pairCards(colour), !showsAllModels() && [edgeFacts(pair), similarFacts()]];
  return [
    legend(quantity.label + unit, scale.entries),
    html("div", { class: "split" }, html("div", {}, chart), html("div", {}, beside)),
  ];
}

function explorerView() {
  if (!hasLosses) {
    const absent = roles.best.length
      ? missingNotice("There is nothing to explore.", "fingerprints")
      : null;
    const empty = analysis.pairs.length
      ? "No evaluated model has a judged timestep."
      : "A fingerprint takes a pair of drivers, and this experiment has none.";
    const reason = roles.best.length ? empty : NO_BEST;
    return [html("h2", {}, "The weather in which a model loses"), absent ?? notice(reason)];
  }
  const subject = showsAllModels() ? "the models lose" : `${state.model} loses`;
  const quantities = Object.entries(QUANTITIES)
    .filter(([name]) => name !== "all_models" || !lacks("combined_fingerprints"))
    .map(([name, { label }]) => [name, label]);
  return [
    html("h2", {}, `The weather in which ${subject} on ${state.flux}`),
    html(
      "div",
      { class: "controls" },
      menu(
        "Drivers",
        "pair",
        analysis.pairs.map((drivers, index) => [index, drivers.join(" and ")]),
      ),
      menu("Show", "quantity", quantities),
    ),
    fingerprint(),
    missingNotice(
      "Parts of this view are missing.",
      ...["fingerprint_intervals", "combined_fingerprints", "edges", "similarity"],
    ),
    sqlBehind("pixels", "combined_pixels", "bins", "edges", "similarity"),
  ];
}
