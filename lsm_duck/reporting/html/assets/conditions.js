// The conditions in which a model's errors stand out, each with its fingerprint.

const conditionKey = (rank) => ({ ...chosen(), rank });

function conditionPairs(rank) {
  const pixels = rowsOf("condition_pixels", conditionKey(rank));
  const pairs = distinct(pixels.map((pixel) => `${pixel.x_variable},${pixel.y_variable}`));
  return pairs.map((text) => text.split(","));
}

function conditionFingerprint(rank, pair) {
  const pixels = rowsOf("condition_pixels", { ...conditionKey(rank), ...pair });
  const bounds = rowsOf("condition_bounds", conditionKey(rank));
  const axes = ["x", "y"].map((side) => {
    const driver = pair[`${side}_variable`];
    const bound = bounds.find((each) => each.driver === driver);
    return steppedAxis(driver, binsOf(pixels, side), bound);
  });
  return { axes, pixels, bounds };
}

function outlineSentence({ axes, bounds }) {
  const third = bounds.find(({ driver }) => axes.every((axis) => axis.driver !== driver));
  const text = (edge) => edge != null && short(displayed(third.driver, edge));
  return [
    "The black outline is the condition. ",
    third &&
      `Only timesteps with ${rangeText(third.driver, [third.low, third.high].map(text))} are shown. `,
    "The axes are not linear: they stretch where there are many timesteps. ",
  ];
}

const worthSentence = ({ inmv, inmv_if_fixed }) =>
  inmv_if_fixed != null &&
  paragraph(bold(`Fixing it would take iNMV from ${number(inmv)} to ${number(inmv_if_fixed)}.`));

function meansTable(rank) {
  const text = ({ kind, variable }, value) => {
    if (value == null) return MISSING;
    return kind === "error"
      ? signed(value, fluxDigits(variable))
      : short(Number(value.toPrecision(3)));
  };
  const side = (title, key) => ({ title, class: "number", cell: (row) => text(row, row[key]) });
  const name = ({ kind, variable }) =>
    kind === "error" ? [`Error in ${variable}`, small(unitOf(variable))] : variable;
  const columns = [
    { title: "The model's mean", cell: (row) => nameOf(name(row)) },
    side("In this condition", "inside"),
    side("Elsewhere", "outside"),
  ];
  const rows = rowsOf("condition_means", conditionKey(rank));
  return rows.length > 0 && table(`means-${rank}`, columns, rows);
}

const meanings = (rank) =>
  rowsOf("condition_bounds", conditionKey(rank)).map(({ driver }) => {
    const isState = rowOf("condition_means", { ...conditionKey(rank), variable: driver });
    if (isState) return [bold(driver), ` ${about.meanings.state} `];
    const meaning = variables.get(driver)?.meaning;
    return meaning && [bold(driver), `: ${meaning}. `];
  });

const conditionSummary = (condition) => [
  html("h4", {}, `${condition.rank}. ${condition.words}`),
  worthSentence(condition),
  paragraph(sentencesOn(`condition ${condition.rank}`)),
];

const conditionText = (condition) => [
  conditionSummary(condition),
  meansTable(condition.rank),
  note(meanings(condition.rank), "As SQL, the condition is ", code(condition.predicate), "."),
];

function conditionView(condition) {
  const { rank } = condition;
  const [drivers] = conditionPairs(rank);
  if (!drivers) return conditionText(condition);
  const shown = conditionFingerprint(rank, pairOf(drivers));
  const scale = classes(QUANTITIES.excess.scale());
  const open = () =>
    choose({ section: "fingerprints", condition: rank, drivers: null, show: null });
  return sideBySide(
    [conditionText(condition), controls(link(`Open the fingerprint of condition ${rank}`, open))],
    [
      legend(scale),
      heatmap(`condition-${rank}`, shown, (pixel) => scale.colour(pixel.excess), pixelFacts, 290),
      note(outlineSentence(shown), pixelSentences(shown)),
    ],
  );
}

function firstConditionSentence() {
  const first = rowOf("conditions", chosen());
  const worth =
    first?.inmv_if_fixed != null &&
    ` Fixing that would bring iNMV to ${number(first.inmv_if_fixed)}.`;
  return first && paragraph("Its errors stand out most with ", bold(first.words), ".", worth);
}

function conditionsView() {
  if (lacks("conditions")) return missingNotice("There are no conditions.", "conditions");
  const conditions = rowsOf("conditions", chosen());
  const heading = h3("Where its errors stand out, and what fixing that is worth");
  if (!conditions.length)
    return [
      heading,
      paragraph("No condition both stands out and holds up when tested on other sites or weeks."),
    ];
  return [
    heading,
    note(
      `${about.meanings.excess} A condition is a kind of weather in which it gathers. Each was `,
      "confirmed on data that did not set its thresholds. To fix one is to put the mean of the ",
      "best models in the model's place there, and to score it again.",
      conditions.length > 1 && " Conditions may overlap, so their gains do not add up.",
    ),
    conditions.map((each) => html("div", { class: "condition" }, conditionView(each))),
    missingNotice("The conditions are not drawn.", "condition_fingerprints", "condition_bounds"),
  ];
}
