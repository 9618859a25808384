// What the reader has chosen. It lives in the address, so that a link, a reload and Back keep it.

const SECTIONS = [...document.querySelectorAll("section")].map(({ id }) => id);

// For each choice, the values that it can take, given those before it. The first is the default.
const OPTIONS = {
  section: () => SECTIONS.filter((id) => id !== "change" || about.comparison),
  flux: () => withFirst(fluxes, (flux) => models.some((model) => hasResults(model, flux))),
  model: () => withFirst(modelsWorstFirst(), (model) => model === about.comparison?.b),
  condition: () => [null, ...conditionRanks()],
  drivers: () => driverPairs().map(String),
  show: () => quantityNames(),
  pair: () => changePairs(),
  region: () => regionNames(),
  site: () => sitesWorstFirst().map(({ site }) => site),
};
/** The values, after the first one that passes the test. */
const withFirst = (values, test) => [...values.filter(test).slice(0, 1), ...values];

const state = {};
const chosen = () => ({ model: state.model, flux: state.flux });
const asked = () => new URLSearchParams(location.hash.slice(1));

/** Sets `state`, and returns the choices in the address that this report cannot show. */
function readAddress() {
  const unknown = [];
  for (const [key, options] of Object.entries(OPTIONS)) {
    const [values, text] = [options(), asked().get(key)];
    const found = values.find((value) => value != null && String(value) === text);
    if (text != null && found == null) unknown.push([key, text]);
    state[key] = found ?? values[0];
  }
  return unknown;
}

/** A choice of null goes back to its default. */
function addressOf(changes) {
  const { section, model, flux } = state;
  const next = { section, model, flux, ...Object.fromEntries(asked()) };
  // A condition belongs to one model and flux, and has drivers and quantities of its own.
  const leaves = (key) => key in changes && changes[key] !== state[key];
  if (leaves("condition") || (state.condition != null && ["model", "flux"].some(leaves)))
    Object.assign(next, { condition: null, drivers: null, show: null });
  const kept = Object.entries({ ...next, ...changes }).filter(([, value]) => value != null);
  return `#${new URLSearchParams(kept)}`;
}

/** `target` is the id of an element to move to. */
function choose(changes, target) {
  history.pushState(null, "", addressOf(changes));
  dispatchEvent(new Event("popstate"));
  if (target) moveTo(document.getElementById(target));
}

function moveTo(element) {
  element.scrollIntoView();
  element.focus({ preventScroll: true });
}
