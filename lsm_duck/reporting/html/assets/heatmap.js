// A fingerprint, large with axes or as a thumbnail.

const THIN_SHARE = 0.45;
const isThin = (pixel) => pixel.n < about.thin;
const pixelSentences = ({ pixels }) => [
  pixels.some(isThin) && `Small pixels have fewer than ${about.thin} timesteps. `,
  pixels.some((pixel) => pixel.x_bin == null || pixel.y_bin == null) &&
    "The strip marked “n/a” has the timesteps at which that driver is missing. ",
];

/** The bins on one side of these pixels, with their edges. */
const binsOf = (pixels, side) =>
  pixels.map((pixel) => ({
    bin: pixel[`${side}_bin`],
    low: pixel[`${side}_low`],
    high: pixel[`${side}_high`],
  }));

/**
 * An axis on which a bin reaches over `spanOf(row)`. `bins` are rows with a `bin` and its `low`
 * and `high` edges. The timesteps at which the driver is missing have a strip of their own.
 */
function binAxis(driver, bins, spanOf, ticksOf) {
  const rows = new Map(bins.map((row) => [row.bin, row]));
  const hasGaps = rows.delete(null);
  const ends = rows.size ? [...rows.values()].flatMap(spanOf) : [0, 1];
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const strip = hasGaps ? (high - low) / 11 : 0;
  return {
    driver,
    rows,
    title: axisTitle(driver),
    low: low - strip,
    high,
    span: (bin) => (bin == null ? [low - strip, low - strip / 2] : spanOf(rows.get(bin))),
    ticks: (most) => [
      ...(hasGaps ? [[low - 0.75 * strip, "n/a"]] : []),
      ...(rows.size ? ticksOf(low, high, most) : []),
    ],
  };
}

/** For the lake's even bins, of which the first and the last reach beyond their edges. */
function evenAxis(driver, bins) {
  const span = ({ low, high }) => [displayed(driver, low), displayed(driver, high)];
  const axis = binAxis(driver, bins, span, roundTicks);
  const edgeTexts = (bin) => {
    const [low, high] = axis.span(bin);
    const digits = Math.min(12, Math.max(0, 1 - Math.floor(Math.log10(high - low))));
    return [bin > 0 && number(low, digits), bin < analysis.bins - 1 && number(high, digits)];
  };
  return { ...axis, edgeTexts };
}

/** For a condition's uneven bins, which are drawn equally wide. */
function steppedAxis(driver, bins, { low = null, high = null } = {}) {
  const text = (edge) => edge != null && short(displayed(driver, edge));
  const edges = new Map(
    bins.flatMap((row) => [
      [row.low, row.bin],
      [row.high, row.bin + 1],
    ]),
  );
  edges.delete(null);
  // The condition's thresholds are labelled first, and then the edges that find room.
  const ticks = (first, last, most) => {
    const kept = [];
    for (const edge of [low, high, ...[...edges.keys()].sort((a, b) => a - b)]) {
      const at = edges.get(edge);
      if (
        at != null &&
        kept.every(([other]) => Math.abs(other - at) >= (0.7 * (last - first)) / most)
      )
        kept.push([at, text(edge)]);
    }
    return kept;
  };
  const axis = binAxis(driver, bins, ({ bin }) => [bin, bin + 1], ticks);
  const inside = [...axis.rows.values()]
    .filter((row) => low == null || (row.low ?? -Infinity) >= low)
    .filter((row) => high == null || (row.high ?? Infinity) <= high)
    .map(({ bin }) => bin);
  return {
    ...axis,
    edgeTexts: (bin) => [axis.rows.get(bin).low, axis.rows.get(bin).high].map(text),
    inside: [Math.min(...inside), Math.max(...inside) + 1],
  };
}

function rangeText(driver, [low, high]) {
  const range = low && high ? `${low} to ${high}` : low ? `above ${low}` : `up to ${high}`;
  return withUnit(`${driver} ${range}`, driver);
}

const binText = ({ driver, edgeTexts }, bin) =>
  bin == null ? `${driver} missing` : rangeText(driver, edgeTexts(bin));

function pixelBox(pixel, [across, up], x, y, share = 1) {
  const shrunk = ([low, high]) => {
    const inset = ((high - low) * (1 - share)) / 2;
    return [low + inset, high - inset];
  };
  const [wide, tall] = [across.span(pixel.x_bin), up.span(pixel.y_bin)].map(shrunk);
  return boxBetween(...wide.map(x), ...tall.map(y));
}

const markBox = (pixel, axes, x, y) => pixelBox(pixel, axes, x, y, isThin(pixel) ? THIN_SHARE : 1);

const conditionBox = ([across, up], x, y) =>
  boxBetween(...across.inside.map(x), ...up.inside.map(y));

/** `factsOf(pixel)` gives the terms and values of a pixel's tooltip. */
function heatmap(id, { axes, pixels, bounds }, colour, factsOf, height) {
  const [across, up] = axes;
  const size = { width: halfRoom(), height: height ?? Math.max(320, 0.8 * halfRoom()) };
  const describe = (pixel) => [
    bold([binText(across, pixel.x_bin), binText(up, pixel.y_bin)].map((t) => html("div", {}, t))),
    facts(factsOf(pixel)),
    isThin(pixel) && note(`With fewer than ${about.thin} timesteps, this is mostly noise.`),
  ];
  const label = `Fingerprint on ${across.driver} and ${up.driver}`;
  const byRow = [...pixels].sort(
    (a, b) => (a.y_bin ?? -1) - (b.y_bin ?? -1) || (a.x_bin ?? -1) - (b.x_bin ?? -1),
  );
  return chart({ id, label, ...size, across, up }, (x, y) => ({
    shapes: [
      pixels.map((pixel) =>
        svg("rect", {
          class: "pixel",
          "data-bins": `${pixel.x_bin},${pixel.y_bin}`,
          ...markBox(pixel, axes, x, y),
          fill: colour(pixel),
        }),
      ),
      bounds && svg("rect", { class: "outline bounds", ...conditionBox(axes, x, y) }),
    ],
    marks: byRow.map((pixel) => ({
      box: pixelBox(pixel, axes, x, y),
      describe: () => describe(pixel),
    })),
  }));
}

function thumbnail({ axes, pixels, bounds }, colour) {
  const size = 168;
  const canvas = html("canvas", { width: size, height: size });
  const context = canvas.getContext("2d");
  const [x, y] = [
    linear(axes[0].low, axes[0].high, 0, size),
    linear(axes[1].low, axes[1].high, size, 0),
  ];
  for (const pixel of pixels) {
    const box = markBox(pixel, axes, x, y);
    context.fillStyle = colour(pixel);
    context.fillRect(
      Math.round(box.x),
      Math.round(box.y),
      Math.ceil(box.width),
      Math.ceil(box.height),
    );
  }
  context.lineWidth = 4;
  if (bounds) context.strokeRect(...Object.values(conditionBox(axes, x, y)));
  return canvas;
}
