// The towers on a map, with equal degrees on both axes.

// West, east, south and north, for a closer look at where towers crowd.
const REGIONS = new Map([
  ["All sites", [-180, 180, -90, 90]],
  ["Africa", [-20, 52, -36, 35]],
  ["Asia", [52, 180, -10, 80]],
  ["Australia and New Zealand", [110, 180, -48, -10]],
  ["Europe", [-25, 52, 35, 82]],
  ["North America", [-170, -50, 13, 84]],
  ["South America", [-85, -33, -56, 13]],
]);

function towersIn(region) {
  const [west, east, south, north] = REGIONS.get(region);
  const within = (value, low, high) => value != null && low <= value && value <= high;
  return rowsOf("sites").filter(
    (tower) => within(tower.longitude, west, east) && within(tower.latitude, south, north),
  );
}

const regionNames = () =>
  [...REGIONS.keys()].filter((region, at) => at === 0 || towersIn(region).length > 0);

/** The size and axes of a map around the towers. */
function mapFrame(towers) {
  const [longitudes, latitudes] = ["longitude", "latitude"].map((key) => {
    const values = towers.map((tower) => tower[key]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { middle: (low + high) / 2, span: (high - low) * 1.1 + 8 };
  });
  const wide = room - MARGIN.left - MARGIN.right;
  const scale = Math.min(wide / longitudes.span, 420 / latitudes.span);
  const tall = Math.max(latitudes.span * scale, Math.min(420, 140 * scale));
  const axis = ({ middle }, pixels, limit, sides) => {
    const [low, high] = [-1, 1].map((side) => middle + (side * pixels) / scale / 2);
    const label = (at) => `${short(Math.abs(at))}°${at ? sides[+(at > 0)] : ""}`;
    const ticks = (most) =>
      roundTicks(Math.max(low, -limit), Math.min(high, limit), most / 1.3, label);
    return { low, high, ticks };
  };
  return {
    width: room,
    height: tall + MARGIN.top + MARGIN.bottom,
    across: axis(longitudes, wide, 180, "WE"),
    up: axis(latitudes, tall, 90, "SN"),
  };
}

/** Countries, outlined and then filled again, so that only their coasts keep the line. */
function land(x, y) {
  const { path, degrees } = about.land;
  const transform = `matrix(${x(degrees) - x(0)} 0 0 ${y(degrees) - y(0)} ${x(0)} ${y(0)})`;
  return ["coast", "land"].map((kind) => svg("path", { class: kind, d: path, transform }));
}

/** Names beside the towers, on whichever side is free. A name that fits nowhere is left off. */
function towerLabels(points) {
  const taken = points.map((point) => ({ left: point.x - 7, right: point.x + 7, y: point.y }));
  const isFree = (box) =>
    box.left > MARGIN.left &&
    box.right < room - MARGIN.right &&
    taken.every((o) => o.right <= box.left || box.right <= o.left || Math.abs(o.y - box.y) > 13);
  return points.map(({ tower, x, y }) => {
    const width = 7.5 * tower.site.length;
    const box = [
      { left: x + 10, right: x + 10 + width, y, at: x + 10, anchor: "start" },
      { left: x - 10 - width, right: x - 10, y, at: x - 10, anchor: "end" },
      { left: x + 7 - width, right: x + 7, y: y + 16, at: x + 7, anchor: "end" },
      { left: x - 7, right: x - 7 + width, y: y - 16, at: x - 7, anchor: "start" },
    ].find(isFree);
    if (!box) return null;
    taken.push(box);
    return svg(
      "text",
      { class: "place", x: box.at, y: box.y, "text-anchor": box.anchor },
      tower.site,
    );
  });
}

/** Earlier towers lie on top, and are the first to get their names. */
function siteMap(towers, { colour, describe, open }) {
  const r = room < 600 ? 4.5 : 6;
  return chart({ id: "map", label: "Map of the sites", ...mapFrame(towers) }, (x, y) => {
    const points = towers.map((tower) => ({ tower, x: x(tower.longitude), y: y(tower.latitude) }));
    const circle = ({ tower, x: cx, y: cy }) => [
      svg("circle", { class: "tower", "data-site": tower.site, cx, cy, r, fill: colour(tower) }),
      tower.site === state.site && svg("circle", { class: "outline", cx, cy, r: r + 3 }),
    ];
    const mark = ({ tower, x, y }) => ({
      box: boxBetween(x - r, x + r, y - r, y + r),
      isChosen: tower.site === state.site,
      describe: () => describe(tower),
      open: () => open(tower),
    });
    return {
      shapes: [land(x, y), towerLabels(points), points.map(circle).reverse()],
      marks: points.map(mark).sort((a, b) => a.box.x - b.box.x),
    };
  });
}
