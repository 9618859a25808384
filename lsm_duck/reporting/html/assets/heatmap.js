// A fingerprint, large with axes or as a thumbnail.

const PLOT = { width: 640, height: 520, left: 62, right: 624, top: 12, bottom: 472 };
const THIN_SHARE = 0.45;
const isThin = (pixel) => pixel.n < about.thin;

/**
 * One axis from `start` to `end`. It spans the bins of every model, so that models compare, and
 * begins with a strip of its own for timesteps at which the driver is missing.
 */
function binAxis(flux, pair, axis, start, end) {
  const driver = pair[`${axis}_variable`];
  const bins = new Set(rowsOf("pixels", { flux, ...pair }).map((pixel) => pixel[`${axis}_bin`]));
  const strip = bins.delete(null) ? (end - start) * 0.08 : 0;
  const [first, last] = [Math.min(...bins), Math.max(...bins)];
  const edge = linear(first, last + 1, start + strip, end);
  return {
    driver,
    missingAt: strip ? start + strip * 0.3 : null,
    /** The least coordinate of a bin, and its size. */
    extent(bin) {
      const [from, to] = bin == null ? [start, start + strip * 0.6] : [edge(bin), edge(bin + 1)];
      return [Math.min(from, to), Math.abs(to - from)];
    },
    ticks() {
      if (!bins.size) return [];
      const low = displayed(driver, rowOf("bins", { driver, bin: first }).low);
      const high = displayed(driver, rowOf("bins", { driver, bin: last }).high);
      const place = linear(low, high, start + strip, end);
      return ticks(low, high).map((value) => [place(value), short(value)]);
    },
  };
}

function boxOf(pixel, across, up, share = 1) {
  const [[x, width], [y, height]] = [across.extent(pixel.x_bin), up.extent(pixel.y_bin)];
  const inset = (1 - share) / 2;
  return {
    x: x + inset * width,
    y: y + inset * height,
    width: share * width,
    height: share * height,
  };
}

const markOf = (pixel, across, up) => boxOf(pixel, across, up, isThin(pixel) ? THIN_SHARE : 1);

function axisMarks(across, up) {
  const { left, right, top, bottom, height } = PLOT;
  const labelled = (axis) => [
    ...axis.ticks(),
    ...(axis.missingAt ? [[axis.missingAt, "n/a"]] : []),
  ];
  const title = ({ driver }) => `${about.meanings[driver]}, ${driver} (${unitOf(driver)})`;
  const middle = { "text-anchor": "middle" };
  return [
    across.ticks().map(([x]) => svg("line", { class: "rule", x1: x, x2: x, y1: top, y2: bottom })),
    up.ticks().map(([y]) => svg("line", { class: "rule", x1: left, x2: right, y1: y, y2: y })),
    labelled(across).map(([x, text]) => svg("text", { x, y: bottom + 17, ...middle }, text)),
    labelled(up).map(([y, text]) =>
      svg("text", { x: left - 7, y: y + 4, "text-anchor": "end" }, text),
    ),
    svg("text", { x: (left + right) / 2, y: height - 8, ...middle }, title(across)),
    svg(
      "text",
      { transform: `translate(14 ${(top + bottom) / 2}) rotate(-90)`, ...middle },
      title(up),
    ),
  ];
}

function heatmap(flux, pair, pixels, { colour, describe, outlined }) {
  const { left, right, top, bottom, width, height } = PLOT;
  const across = binAxis(flux, pair, "x", left, right);
  const up = binAxis(flux, pair, "y", bottom, top);
  const cursor = svg("rect", { class: "outline cursor" });
  // The first rectangle is there to be pointed at, however small the mark.
  const mark = (pixel) =>
    svg(
      "g",
      {
        class: "pixel",
        "data-bins": `${pixel.x_bin},${pixel.y_bin}`,
        onmouseover: () => fill(cursor, boxOf(pixel, across, up), []),
        onmouseout: () => cursor.removeAttribute("width"),
        ...withTip(() => describe(pixel)),
      },
      svg("rect", { ...boxOf(pixel, across, up), fill: "transparent" }),
      svg("rect", { ...markOf(pixel, across, up), fill: colour(pixel) }),
    );
  return svg(
    "svg",
    { id: "heatmap", class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img" },
    svg("rect", { class: "frame", x: left, y: top, width: right - left, height: bottom - top }),
    axisMarks(across, up),
    pixels.map(mark),
    outlined && svg("rect", { class: "outline", ...boxOf(outlined, across, up) }),
    cursor,
  );
}

function thumbnail(flux, pair, pixels, colour) {
  const size = 168;
  const canvas = html("canvas", { width: size, height: size });
  const context = canvas.getContext("2d");
  const [across, up] = [binAxis(flux, pair, "x", 0, size), binAxis(flux, pair, "y", size, 0)];
  for (const pixel of pixels) {
    const { x, y, width, height } = markOf(pixel, across, up);
    context.fillStyle = colour(pixel);
    context.fillRect(Math.round(x), Math.round(y), Math.ceil(width), Math.ceil(height));
  }
  return canvas;
}
