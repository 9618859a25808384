// Numbers and names as text. A missing value is a dash, never 0.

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

/** What rounds to 0 keeps its sign, since a verdict may rest on it. */
const signed = (value, digits) =>
  value ? `${value > 0 ? "+" : "−"}${number(Math.abs(value), digits)}` : number(value, digits);
const count = (value) => number(value, 0);
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (value, digits = 1) => (value == null ? MISSING : `${number(value, digits)} %`);
/** Rounded down, so that only the whole record is 100 %, bar a few timesteps. */
const coverage = (value) => percent(value < 10 ? value : Math.floor(value + 0.05), +(value < 10));
const short = (value) => String(Number(value.toPrecision(6))).replace("-", "−");
const interval = (low, high, digits = 2, unit = "") =>
  low == null ? "no interval" : `${number(low, digits)} to ${number(high, digits)}${unit}`;
const listed = (names, type = "conjunction") =>
  new Intl.ListFormat("en-GB", { type }).format(names);

const sentencesOn = (topic, flux = state.flux) =>
  rowsOf("sentences", { model: state.model, flux, topic }).map(({ text }) => `${text} `);
const lacksSentence = (names, what) =>
  `${listed(names)} ${names.length > 1 ? "have" : "has"} no results for ${what}.`;

const variables = new Map(Object.entries(about.variables));
const unitOf = (name) => variables.get(name).unit.label;
const withUnit = (text, name) => `${text} ${unitOf(name)}`.trim();
const axisTitle = (name) => variables.get(name).title;
const displayed = (name, value) =>
  value * variables.get(name).unit.scale + variables.get(name).unit.offset;
const fluxDigits = (flux) => variables.get(flux).unit.decimals + 1;
const fluxError = (flux, value) => withUnit(signed(value, fluxDigits(flux)), flux);

/** Table columns for metrics. `value(row, name)` finds one in a row. */
const metricColumns = (metrics, value) =>
  metrics
    .filter(({ shown }) => shown)
    .map(({ name, label, unit, decimals }) => ({
      title: label,
      unit: unit ?? unitOf(state.flux),
      digits: decimals ?? fluxDigits(state.flux),
      value: (row) => value(row, name),
    }));
