// A site's mean diurnal and seasonal cycles: the tower, its best benchmark and the models.

const monthName = (month, form) => new Date(2001, month - 1).toLocaleString("en", { month: form });
const clock = (hours) => new Date(Math.round(hours * 36e5)).toISOString().slice(11, 16);
const CYCLES = {
  diurnal: {
    label: "Mean diurnal cycle",
    text: clock,
    axis: {
      title: "Hour, in local standard time",
      low: 0,
      high: 24,
      ticks: () => [0, 6, 12, 18, 24].map((hour) => [hour, String(hour)]),
    },
  },
  seasonal: {
    label: "Mean seasonal cycle",
    text: (month) => monthName(month, "long"),
    axis: {
      title: "Month",
      low: 0.5,
      high: 12.5,
      ticks: (most) =>
        Array.from({ length: 12 }, (_, at) => [
          at + 1,
          monthName(at + 1, most > 8 ? "short" : "narrow"),
        ]),
    },
  },
};

/** Each line's `model`, `label` and `style`. The tower is the one without a model. */
function cycleLines() {
  const { site, flux } = state;
  const colours = about.seriesColours;
  const ofModel = (model, at) => ({
    model,
    label: model,
    style: {
      stroke: colours[at % colours.length],
      "stroke-width": model === state.model ? 3 : 1.3,
      "stroke-dasharray": at < colours.length ? null : `${Math.floor(at / colours.length) * 2} 2`,
    },
  });
  const inmv = (model) => rowOf("site_results", { model, flux, site })?.inmv ?? Infinity;
  const best = least(
    roles.benchmarks.filter((model) => inmv(model) < Infinity),
    inmv,
  );
  return present([
    { model: null, label: "Tower", style: { class: "observed" } },
    best && {
      model: best,
      label: `${best}, the best benchmark here`,
      style: { class: "benchmark" },
    },
    models.map(ofModel).filter(({ model }) => model !== best),
  ]).filter(({ model }) => rowOf("cycles", { site, flux, model }));
}

function cycleChart(cycle, lines) {
  const { site, flux } = state;
  const { label, text, axis } = CYCLES[cycle];
  const rowsFor = (model) => rowsOf("cycles", { site, flux, model, cycle });
  const means = lines.flatMap(({ model }) => rowsFor(model).map(({ mean }) => mean));
  const margin = (Math.max(...means) - Math.min(...means)) / 20 || 1;
  const [low, high] = [Math.min(...means) - margin, Math.max(...means) + margin];
  const up = { title: axisTitle(flux), low, high, ticks: (most) => roundTicks(low, high, most) };
  const step = cycle === "diurnal" ? rowOf("sites", { site }).step_minutes / 60 : 1;
  const describe = (tower) => [
    bold(text(tower.x)),
    facts([
      ...lines.map((line) => {
        const { mean } = rowsFor(line.model).find((row) => row.x === tower.x);
        return [line.model ?? line.label, withUnit(number(mean, fluxDigits(flux)), flux)];
      }),
      ["Timesteps", count(tower.n)],
    ]),
  ];
  const frame = { id: cycle, label, width: halfRoom(), height: 290, across: axis, up };
  return chart(frame, (x, y) => {
    // A line breaks at a gap, and a point on its own is a dot.
    const piece = (row, at, rows) =>
      `${row.x - rows[at - 1]?.x < 1.5 * step ? "L" : "M"}${x(row.x)} ${y(row.mean)}h0`;
    const path = ({ model, style }) =>
      svg("path", { ...style, d: rowsFor(model).map(piece).join("") });
    // Under a thin line of another colour, the chosen model's would not be recognised.
    const layer = ({ model }) => (model === null ? 2 : +(model === state.model));
    return {
      shapes: svg("g", { class: "lines" }, sorted(lines, layer, 1).map(path)),
      marks: rowsFor(null).map((tower) => ({
        box: boxBetween(x(tower.x - step / 2), x(tower.x + step / 2), y(low), y(high)),
        describe: () => describe(tower),
      })),
    };
  });
}

function cyclesView() {
  const { site, flux } = state;
  if (!results.cycles) {
    const remedy = ["Export it with ", code("--timesteps"), " to see them."];
    return bundle
      ? note("This bundle holds no model output, so the site's mean cycles are not shown. ", remedy)
      : note("To see the site's mean cycles, run ", code("lsm-duck build"), " and report again.");
  }
  const lines = cycleLines();
  if (lines[0]?.model !== null)
    return note(`There are no mean cycles: the tower and the models share no timestep of ${flux}.`);
  const sample = ({ style }) =>
    svg(
      "svg",
      { class: "lines sample", viewBox: "0 0 28 12" },
      svg("path", { ...style, d: "M2 6H26" }),
    );
  const shared = rowsOf("cycles", { site, flux, model: null, cycle: "seasonal" });
  return [
    legend({ entries: lines.map((line) => [sample(line), line.label]) }),
    sideBySide(
      about.isDaily
        ? note("These are daily means, so there is no diurnal cycle.")
        : cycleChart("diurnal", lines),
      cycleChart("seasonal", lines),
    ),
    note(
      `Every line is a mean over the same ${counted(sum(shared.map(({ n }) => n)), "timestep")}: `,
      "those that the tower, the benchmarks and all the models have. ",
      "Where two models agree, one line hides the other. ",
      howToRead(),
    ),
  ];
}
