// Numbers and weather as text. A missing value is a dash, never 0.

const MISSING = "–";
const formats = new Map();

function number(value, digits = 2) {
  if (value == null) return MISSING;
  if (Math.abs(value) >= 1e9) return value.toExponential(2).replace("-", "−");
  if (!formats.has(digits)) {
    const places = { minimumFractionDigits: digits, maximumFractionDigits: digits };
    // Ties go to the even digit, as they do on the command line.
    const style = { signDisplay: "negative", roundingMode: "halfEven" };
    formats.set(digits, new Intl.NumberFormat("en", { ...places, ...style }));
  }
  return formats.get(digits).format(value).replace("-", "−");
}

const count = (value) => number(value, 0);
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (value, digits = 1) => (value == null ? MISSING : `${number(value, digits)} %`);
const short = (value) => String(Number(value.toPrecision(6))).replace("-", "−");
const interval = (low, high, digits = 2, unit = "") =>
  low == null ? "no interval" : `${number(low, digits)} to ${number(high, digits)}${unit}`;
const lossInterval = (row) => interval(row.loss_ratio_low, row.loss_ratio_high, 1, " %");

const unitOf = (variable) => about.units[variable].label;
const displayed = (variable, value) =>
  value * about.units[variable].scale + about.units[variable].offset;
const fluxDigits = (flux) => (flux === "NEE" ? 2 : 1);
const fluxError = (flux, value) =>
  `${value > 0 ? "+" : ""}${number(value, fluxDigits(flux))} ${unitOf(flux)}`;

/** A bin in words. The outer bins also hold the values beyond their edges. */
function binText(driver, bin) {
  if (bin == null) return `${driver} missing`;
  const edges = rowOf("bins", { driver, bin });
  const [low, high] = [edges.low, edges.high].map((edge) => displayed(driver, edge));
  const digits = Math.max(0, 1 - Math.floor(Math.log10(high - low)));
  const [from, to] = [number(low, digits), number(high, digits)];
  const last = analysis.bins - 1;
  const range = bin === 0 ? `below ${to}` : bin === last ? `${from} or more` : `${from} to ${to}`;
  return `${driver} ${range} ${unitOf(driver)}`;
}

const pixelText = (row) => [
  html("div", {}, binText(row.x_variable, row.x_bin)),
  html("div", {}, binText(row.y_variable, row.y_bin)),
];

const METRICS = {
  mbe: ["Bias", "flux"],
  rmse: ["RMSE", "flux"],
  nme: ["NME"],
  corr: ["Correlation"],
  sd_diff: ["SD difference"],
  p5_diff: ["5th percentile gap", "flux"],
  p95_diff: ["95th percentile gap", "flux"],
  overlap: ["Overlap", "%"],
};

/** Table columns for metrics. `value(row, metric)` finds one in a row. */
function metricColumns(names, value = (row, metric) => row[metric]) {
  return names.map((metric) => {
    const [title, kind] = METRICS[metric];
    const unit = kind === "flux" ? unitOf(state.flux) : kind;
    const digits = kind === "flux" ? fluxDigits(state.flux) : kind ? 1 : 2;
    return { title, unit, digits, value: (row) => value(row, metric) };
  });
}
