// The frame and axes of every chart, and reading its marks by mouse, touch or keyboard.

const MARGIN = { left: 60, right: 12, top: 8, bottom: 42 };
// How far from a mark, in pixels, the pointer still finds it.
const REACH = 14;
const tip = document.getElementById("tip");
// The width of the page's content. Charts are drawn at their true size, so that text stays legible.
let room = 0;
/** The width of one part of `sideBySide`, which stacks its parts on a narrow screen. */
const halfRoom = () => (room > 680 ? room / 2 - 13 : room);

const linear = (low, high, start, end) => (value) =>
  start + ((value - low) / (high - low)) * (end - start);

/** At most `most` round values, each with its label. */
function roundTicks(low, high, most, label = short) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = [1, 2, 5, 10].map((size) => size * power).find((s) => (high - low) / s <= most);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.max(0, Math.floor(high / step + 1e-9) - first + 1);
  return Array.from({ length }, (_, at) => (first + at) * step).map((at) => [at, label(at)]);
}

const boxBetween = (x1, x2, y1, y2) => ({
  x: Math.min(x1, x2),
  y: Math.min(y1, y2),
  width: Math.abs(x2 - x1),
  height: Math.abs(y2 - y1),
});

/**
 * An axis has `low`, `high`, a `title` and `ticks(most)`. `draw(x, y)` is given their scales and
 * returns `shapes` and `marks`. A mark has a `box`, a `describe()` and perhaps an `open()`.
 */
function chart({ id, label, width, height, across, up }, draw) {
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
  const x = linear(across.low, across.high, left, right);
  const y = linear(up.low, up.high, bottom, top);
  const [xTicks, yTicks] = [across.ticks((right - left) / 45), up.ticks((bottom - top) / 35)];
  const panel = boxBetween(left, right, top, bottom);
  const { shapes, marks } = draw(x, y);
  const rule = (x1, x2, y1, y2) => svg("line", { class: "rule", x1, x2, y1, y2 });
  const title = (transform, text) => svg("text", { class: "title", transform }, text);
  const element = svg(
    "svg",
    { id, class: "chart", width, viewBox: `0 0 ${width} ${height}` },
    svg("rect", { class: "panel", ...panel }),
    xTicks.map(([at, text]) => [
      rule(x(at), x(at), top, bottom),
      svg("text", { class: "across", x: x(at), y: bottom + 17 }, text),
    ]),
    yTicks.map(([at, text]) => [
      rule(left, right, y(at), y(at)),
      svg("text", { class: "up", x: left - 6, y: y(at) }, text),
    ]),
    title(`translate(${(left + right) / 2} ${height - 6})`, across.title),
    title(`translate(12 ${(top + bottom) / 2}) rotate(-90)`, up.title),
    // An inner svg cuts off what lies beyond the panel.
    svg("svg", { ...panel, viewBox: Object.values(panel).join(" ") }, shapes),
  );
  return readable(element, label, marks);
}

const centreOf = ({ box }) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
const least = (items, measure) =>
  items.reduce((best, item) => (measure(item) < measure(best) ? item : best), items[0]);

function distance(point, { box }) {
  const beyond = (at, start, size) => Math.max(start - at, at - start - size, 0);
  return Math.hypot(beyond(point.x, box.x, box.width), beyond(point.y, box.y, box.height));
}

/** Left and right go through all the marks in order. Up and down go to the nearest that way. */
function neighbour(marks, mark, key) {
  const from = centreOf(mark);
  const nearest = (sign) =>
    least(
      marks.filter((other) => sign * (centreOf(other).y - from.y) > 0.5),
      (other) => 3 * Math.abs(centreOf(other).x - from.x) + Math.abs(centreOf(other).y - from.y),
    );
  const moves = {
    ArrowLeft: () => marks[marks.indexOf(mark) - 1],
    ArrowRight: () => marks[marks.indexOf(mark) + 1],
    ArrowUp: () => nearest(-1),
    ArrowDown: () => nearest(1),
    Home: () => marks[0],
    End: () => marks.at(-1),
  };
  return moves[key] && (moves[key]() ?? mark);
}

function readable(element, label, marks) {
  const cursor = svg("rect", { class: "outline cursor" });
  let current = marks.find((mark) => mark.isChosen) ?? marks[0];
  function show(mark) {
    closeTip();
    if (!mark) return;
    current = mark;
    element.append(fill(cursor, mark.box));
    openTip(mark.describe(), cursor.getBoundingClientRect());
  }
  function markAt({ clientX, clientY }) {
    const point = new DOMPoint(clientX, clientY).matrixTransform(element.getScreenCTM().inverse());
    const mark = least(marks, (each) => distance(point, each));
    return mark && distance(point, mark) <= REACH ? mark : null;
  }
  const isMouse = (event) => event.pointerType === "mouse";
  return fill(element, {
    tabindex: 0,
    role: "application",
    "aria-label": `${label}. The arrow keys read its numbers.`,
    onpointermove: (event) => isMouse(event) && show(markAt(event)),
    onpointerleave: (event) => isMouse(event) && closeTip(),
    onclick(event) {
      const mark = markAt(event);
      if (mark?.open) mark.open();
      else show(mark);
    },
    onfocus: () => element.matches(":focus-visible") && show(current),
    onblur: closeTip,
    onkeydown(event) {
      if (event.key === "Enter") current?.open?.();
      const next = current && !event.altKey && neighbour(marks, current, event.key);
      if (!next) return;
      event.preventDefault();
      show(next);
    },
  });
}

/** Beside `place` if there is room, and otherwise below it. */
function openTip(content, place) {
  tip.replaceChildren(...present([content]));
  tip.hidden = false;
  const spare = document.documentElement.clientWidth - tip.offsetWidth;
  const beside = [place.right + 12, place.left - 12 - tip.offsetWidth].find(
    (left) => left >= 0 && left <= spare,
  );
  const level = Math.max(0, Math.min(place.top, innerHeight - tip.offsetHeight));
  tip.style.left = `${scrollX + (beside ?? spare / 2)}px`;
  tip.style.top = `${scrollY + (beside == null ? place.bottom + 12 : level)}px`;
}

function closeTip() {
  tip.hidden = true;
  document.querySelector(".cursor")?.remove();
}

// Any touch closes the tooltip. One on a mark then opens that mark's.
addEventListener("click", closeTip, true);
addEventListener("pointerdown", (event) => event.target !== tip && closeTip());
addEventListener("keydown", (event) => event.key === "Escape" && closeTip());

const howToRead = () =>
  html(
    "span",
    { class: "hint" },
    "For its numbers, point at a chart, tap it, or use the arrow keys.",
  );
