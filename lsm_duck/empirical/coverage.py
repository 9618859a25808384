"""Which sites have a model's inputs, and what to tell the user about those that do not."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from lsm_duck.core.empirical_models import Regression, Spec
from lsm_duck.core.findings import Finding, finding
from lsm_duck.core.jobs import Runner
from lsm_duck.empirical.features import MOST_BRIDGED
from lsm_duck.empirical.sites import SiteFile, Sites, folds, twin_groups
from lsm_duck.lake.series import read_series

# By site and variable, the share of timesteps without a value.
Gaps = Mapping[str, Mapping[str, float]]

MIN_SITES = 2
# With fewer sites, a trained model is a weak benchmark.
ENOUGH_SITES = 5
BATCHES = 8
NO_ROWS = (
    "too few timesteps have a measured flux and all the inputs (a lag needs records longer than "
    "its window)"
)


def survey(sites: Sites, specs: Iterable[Spec], fluxes: Iterable[str], run: Runner) -> Gaps:
    names = sorted({*fluxes, *(name for spec in specs for name in spec.required + spec.optional)})
    jobs = [partial(count_gaps, batch, names) for batch in folds(sites, BATCHES)]
    done = run("Surveying the towers", jobs)
    return {site: shares for batch in done for site, shares in batch.items()}


def count_gaps(sites: Sites, names: Sequence[str]) -> Gaps:
    return {
        site: {
            name: np.count_nonzero(np.isnan(values)) / len(values)
            for name, values in read_series(file.path, names).items()
        }
        for site, file in sites.items()
    }


def absent(names: Iterable[str], shares: Mapping[str, float]) -> list[str]:
    return [name for name in names if shares[name] == 1]


def too_sparse(names: Iterable[str], shares: Mapping[str, float]) -> list[str]:
    return [name for name in names if shares[name] > MOST_BRIDGED]


def unused_inputs(spec: Spec, sites: Sites, gaps: Gaps) -> dict[str, tuple[str, ...]]:
    """For each site, the optional inputs that its model does without."""
    sparse = {site: too_sparse(spec.optional, gaps[site]) for site in sites}
    unused = {}
    for twins in twin_groups(sites):
        others = [sparse[site] for site in sites if site not in twins]
        # A regression learns only from sites that have all its inputs, and trees from any.
        needed = len(others) / 2 if isinstance(spec, Regression) else 1
        rare = [name for name in spec.optional if sum(name not in each for each in others) < needed]
        for site in twins:
            unused[site] = tuple(name for name in spec.optional if name in sparse[site] + rare)
    return unused


def usable_sites(spec: Spec, sites: Sites, gaps: Gaps) -> dict[str, SiteFile]:
    return {site: sites[site] for site in sorted(sites) if not absent(spec.required, gaps[site])}


def obstacle(spec: Spec, sites: Sites, gaps: Gaps) -> str | None:
    """Why the model cannot be trained at any site, if that is so."""
    need = f"predicting a site from the others takes at least {MIN_SITES} different sites"
    if (count := len(twin_groups(sites))) < MIN_SITES:
        return f"{need}, and the catalog has {count}"
    if nowhere := _absent_everywhere(spec.required, sites, gaps):
        return f"it needs {' and '.join(nowhere)}, which no site has"
    if (count := len(twin_groups(usable_sites(spec, sites, gaps)))) < MIN_SITES:
        return f"{need} with {', '.join(spec.required)}, and the catalog has {count}"
    return None


def _absent_everywhere(names: Iterable[str], sites: Sites, gaps: Gaps) -> list[str]:
    return [name for name in names if all(gaps[site][name] == 1 for site in sites)]


def outcome_findings(
    name: str,
    spec: Spec,
    sites: Sites,
    gaps: Gaps,
    fluxes: Sequence[str],
    predicted: Mapping[str, Sequence[str]],
) -> list[Finding]:
    usable = usable_sites(spec, sites, gaps)
    unused = unused_inputs(spec, usable, gaps)
    nowhere = _absent_everywhere(spec.optional, usable, gaps)
    warn = partial(finding, "warning", model=name)
    found = [
        warn(f"No site has {v}, so {name} is trained without it.", variable=v, cause="no input")
        for v in nowhere
    ]
    if (count := len(twin_groups(usable))) < ENOUGH_SITES:
        weak = f"{name} is a weak benchmark: with only {count} sites, it has few to learn from."
        found.append(warn(weak, cause="few sites"))
    for site in sorted(sites):
        unpredicted = [flux for flux in fluxes if flux not in predicted.get(site, ())]
        notes = _site_notes(name, spec, gaps[site], unused.get(site, ()), unpredicted)
        found += [
            finding(
                "warning" if cause else "info",
                text,
                model=name,
                site=site,
                variable=v,
                cause=cause,
                share=gaps[site][v],
            )
            for v, cause, text in notes
            if v not in nowhere
        ]
    return found


def _site_notes(
    name: str,
    spec: Spec,
    shares: Mapping[str, float],
    unused: Sequence[str],
    unpredicted: Sequence[str],
) -> Iterator[tuple[str, str | None, str]]:
    """Each is a variable, a cause if it calls for a warning, and a message."""
    if lacking := absent(spec.required, shares):
        yield from (
            (v, "no model", f"The site has no {v}, so {name} predicts nothing there.")
            for v in lacking
        )
        return
    for v in spec.required + spec.optional:
        missing = f"{v} is missing at {100 * shares[v]:.3g} % of timesteps"
        if v in unused:
            why = missing if shares[v] > MOST_BRIDGED else f"Too few other sites have {v}"
            why = f"The site has no {v}" if shares[v] == 1 else why
            yield v, "no input", f"{why}, so this site's {name} is trained without it."
        elif shares[v] and v in spec.required:
            yield v, "gaps in a model", f"{missing}, so {name} has gaps."
        elif shares[v]:
            yield v, None, f"{missing}, and is filled in for {name}."
    for flux in unpredicted:
        if shares[flux] < 1:
            why = f"The other sites have too little measured {flux}"
            yield flux, "too little flux", f"{why} to train {name} for this one."
