// The towers on a grid of latitude and longitude.

const MAP = { width: 1160, height: 440, left: 46, top: 8, right: 1140, bottom: 416 };
const MOST_LABELS = 40;

/** Equal degrees on both axes, around the towers and within the globe. */
function projection(towers) {
  const middleAndSpan = (values) => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return [(low + high) / 2, (high - low) * 1.2 + 6];
  };
  const [longitude, wide] = middleAndSpan(towers.map((tower) => tower.longitude));
  const [latitude, high] = middleAndSpan(towers.map((tower) => tower.latitude));
  const [width, height] = [MAP.right - MAP.left, MAP.bottom - MAP.top];
  const scale = Math.min(width / Math.min(wide, 360), height / Math.min(high, 180));
  const within = (middle, room, limit) => {
    const half = Math.min(room / scale / 2, limit);
    const centre = Math.max(half - limit, Math.min(limit - half, middle));
    return [centre - half, centre + half];
  };
  const [[west, east], [south, north]] = [
    within(longitude, width, 180),
    within(latitude, height, 90),
  ];
  const x = (degrees) => MAP.left + width / 2 + (degrees - (west + east) / 2) * scale;
  const y = (degrees) => MAP.top + height / 2 - (degrees - (south + north) / 2) * scale;
  return { x, y, west, east, south, north, scale };
}

function graticule({ x, y, west, east, south, north, scale }) {
  const step = [1, 2, 5, 10, 15, 30].find((degrees) => degrees * scale >= 60) ?? 30;
  const label = (degrees, sides) => `${Math.abs(degrees)}°${degrees ? sides[+(degrees > 0)] : ""}`;
  const [left, right, top, bottom] = [x(west), x(east), y(north), y(south)];
  return [
    svg("rect", { class: "frame", x: left, y: top, width: right - left, height: bottom - top }),
    multiples(step, west, east).map((at) => [
      svg("line", { class: "rule", x1: x(at), x2: x(at), y1: top, y2: bottom }),
      svg("text", { x: x(at), y: bottom + 17, "text-anchor": "middle" }, label(at, "WE")),
    ]),
    multiples(step, south, north).map((at) => [
      svg("line", { class: "rule", x1: left, x2: right, y1: y(at), y2: y(at) }),
      svg("text", { x: left - 6, y: y(at) + 4, "text-anchor": "end" }, label(at, "SN")),
    ]),
  ];
}

/** Names beside the towers, on whichever side is free. A name that fits nowhere is left off. */
function towerLabels(points, named, { x, west, east }) {
  const taken = points.map((point) => ({ left: point.x - 7, right: point.x + 7, y: point.y }));
  const isFree = (box) =>
    box.left > x(west) &&
    box.right < x(east) &&
    taken.every((o) => o.right <= box.left || box.right <= o.left || Math.abs(o.y - box.y) > 13);
  return named.map((point) => {
    const width = 7.5 * point.tower.site.length;
    const box = [
      { left: point.x + 12, right: point.x + 12 + width, at: point.x + 12, anchor: "start" },
      { left: point.x - 12 - width, right: point.x - 12, at: point.x - 12, anchor: "end" },
    ]
      .map((side) => ({ ...side, y: point.y }))
      .find(isFree);
    if (!box) return null;
    taken.push(box);
    return svg("text", { x: box.at, y: box.y + 4, "text-anchor": box.anchor }, point.tower.site);
  });
}

function siteMap(towers, { colour, describe }) {
  const view = projection(towers);
  const points = towers.map((tower) => ({
    tower,
    x: view.x(tower.longitude),
    y: view.y(tower.latitude),
  }));
  const selected = points.filter(({ tower }) => tower.site === state.site);
  const isCrowded = points.length > MOST_LABELS;
  const mark = ({ tower, x, y }) =>
    svg("circle", {
      class: "tower",
      "data-site": tower.site,
      cx: x,
      cy: y,
      r: isCrowded ? 5 : 6.5,
      fill: colour(tower),
      onclick: () => choose({ site: tower.site }, "site-detail"),
      ...withTip(() => describe(tower)),
    });
  return svg(
    "svg",
    { class: "chart map", viewBox: `0 0 ${MAP.width} ${MAP.height}`, role: "img" },
    graticule(view),
    towerLabels(points, isCrowded ? selected : points, view),
    points.map(mark),
    selected.map(({ x, y }) => svg("circle", { class: "outline", cx: x, cy: y, r: 9 })),
  );
}
