"""Which sites have a model's inputs, and what to tell the user about those that do not."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from lsm_duck.core.empirical_models import Spec
from lsm_duck.core.findings import Finding, finding
from lsm_duck.core.jobs import Runner
from lsm_duck.empirical.sites import SiteFile, Sites, folds, twin_groups
from lsm_duck.lake.series import read_series

# By site and variable, the share of timesteps without a value.
Gaps = Mapping[str, Mapping[str, float]]

MIN_SITES = 2
FEW_SITES = 5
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
    nowhere = _absent_everywhere(spec.optional, usable, gaps)
    notes: list[tuple[str | None, str | None, str]] = [
        (None, variable, f"No site has {variable}, so {name} is trained without it.")
        for variable in nowhere
    ]
    if (count := len(twin_groups(usable))) < FEW_SITES:
        weak = f"{name} learns from only {count} sites, less the one it predicts: a weak benchmark."
        notes.append((None, None, weak))
    for site in sorted(sites):
        unpredicted = [flux for flux in fluxes if flux not in predicted.get(site, ())]
        about = _site_notes(name, spec, gaps[site], unpredicted)
        notes += [(site, variable, text) for variable, text in about if variable not in nowhere]
    return [
        finding("warning", text, model=name, site=site, variable=variable)
        for site, variable, text in notes
    ]


def _site_notes(
    name: str, spec: Spec, shares: Mapping[str, float], unpredicted: Sequence[str]
) -> list[tuple[str, str]]:
    if lacking := absent(spec.required, shares):
        return [(v, f"The site has no {v}, so {name} predicts nothing there.") for v in lacking]
    return [
        *(
            (v, f"The site has no {v}, so its {name} is trained without it.")
            for v in absent(spec.optional, shares)
        ),
        *(
            (v, f"{v} is missing at {100 * shares[v]:.3g} % of timesteps, so {name} has gaps.")
            for v in spec.required
            if shares[v] > 0
        ),
        *(
            (flux, f"The other sites have too little measured {flux} to train {name} for this one.")
            for flux in unpredicted
            if shares[flux] < 1
        ),
    ]
