// A fingerprint, large with axes or as a thumbnail.

const THIN_SHARE = 0.45;
const isThin = (pixel) => pixel.n < about.thin;

/**
 * An axis over `bins`, which are rows with a `bin` and its `low` and `high` edges. It begins with
 * a strip of its own where `hasGaps`, for the timesteps at which the driver is missing.
 */
function binAxis(driver, bins, hasGaps) {
  const spans = new Map(
    bins.map(({ bin, low, high }) => [bin, [displayed(driver, low), displayed(driver, high)]]),
  );
  const edges = spans.size ? [...spans.values()].flat() : [0, 1];
  const [low, high] = [Math.min(...edges), Math.max(...edges)];
  const strip = hasGaps ? (high - low) / 11 : 0;
  return {
    driver,
    title: axisTitle(driver),
    low: low - strip,
    high,
    span: (bin) => spans.get(bin) ?? [low - strip, low - strip / 2],
    ticks: (most) => [
      ...(hasGaps ? [[low - 0.75 * strip, "n/a"]] : []),
      ...(spans.size ? roundTicks(low, high, most) : []),
    ],
  };
}

/** A bin in words. The bins `first` and `last` also hold the values beyond their edges. */
function binText(axis, bin, [first, last]) {
  if (bin == null) return `${axis.driver} missing`;
  const [low, high] = axis.span(bin);
  const digits = Math.min(12, Math.max(0, 1 - Math.floor(Math.log10(high - low))));
  const [from, to] = [low, high].map((edge) => number(edge, digits));
  const unit = (text) => withUnit(text, axis.driver);
  if (bin === first) return `${axis.driver} below ${unit(to)}`;
  return `${axis.driver} ${bin === last ? `${unit(from)} or more` : unit(`${from} to ${to}`)}`;
}

function pixelBox(pixel, [across, up], x, y, share = 1) {
  const shrunk = ([low, high]) => {
    const inset = ((high - low) * (1 - share)) / 2;
    return [low + inset, high - inset];
  };
  const [wide, tall] = [across.span(pixel.x_bin), up.span(pixel.y_bin)].map(shrunk);
  return boxBetween(...wide.map(x), ...tall.map(y));
}

const markBox = (pixel, axes, x, y) => pixelBox(pixel, axes, x, y, isThin(pixel) ? THIN_SHARE : 1);

/** The rectangle of a condition, whose `bounds` are rows with a `driver`, `low` and `high`. */
function boundsBox(bounds, axes, x, y) {
  const [wide, tall] = axes.map(({ driver, low, high }) => {
    const bound = bounds.find((each) => each.driver === driver) ?? {};
    const within = (value) => Math.max(low, Math.min(high, displayed(driver, value)));
    return [
      bound.low == null ? low : within(bound.low),
      bound.high == null ? high : within(bound.high),
    ];
  });
  return boxBetween(...wide.map(x), ...tall.map(y));
}

function heatmap({ id, axes, pixels, bounds }, colour, describe) {
  const [across, up] = axes;
  const width = halfRoom();
  const size = { width, height: Math.max(320, 0.8 * width) };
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
      bounds && svg("rect", { class: "outline condition", ...boundsBox(bounds, axes, x, y) }),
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
  if (bounds) context.strokeRect(...Object.values(boundsBox(bounds, axes, x, y)));
  return canvas;
}
