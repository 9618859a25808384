"""`compare`: what changed from a baseline, A, to a candidate, B."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from lsm_duck.diagnosis.changes import Changes
from lsm_duck.diagnosis.contest import Contest
from lsm_duck.diagnosis.results import Change, Comparison, Condition, Figures, FluxComparison, Group
from lsm_duck.diagnosis.sources import Sources, chosen_fluxes, in_threads
from lsm_duck.diagnosis.survey import BETTER, WORSE, Survey
from lsm_duck.errors import UserError
from lsm_duck.lake.reader import Lake, find_lake
from lsm_duck.lake.series import read_series
from lsm_duck.text import printable
from lsm_duck.variables import UNITS

# A smaller rise in the mean absolute error, as a share of A's, is no regression by itself.
MATERIAL = 0.01


def compare(
    a: str,
    b: str,
    lake: str | Path | None = None,
    catalog: str | Path = "data_catalog.yaml",
    flux: str | Iterable[str] | None = None,
) -> Comparison:
    """Every change is `b`, the candidate, minus `a`, the baseline, on their common timesteps."""
    fluxes, sources = chosen_fluxes(flux), Sources(Lake(find_lake(lake, catalog)), [a, b])
    survey = Survey(Contest(sources, b, [a], fluxes), versions=True)
    if not survey.samples:
        raise UserError(
            f"There is no timestep of {' or '.join(fluxes)} at which a tower, "
            f"`{printable(a)}` and `{printable(b)}` all have a value."
        )
    changes = Changes(sources, a, b, {flux: survey.sites(flux) for flux in survey.samples})
    compared = {flux: _compare_flux(survey, changes, flux) for flux in survey.samples}
    regression = any(each.regressions for each in compared.values())
    return Comparison(a, b, regression, compared, tuple(f for f in fluxes if f not in compared))


def _compare_flux(survey: Survey, changes: Changes, flux: str) -> FluxComparison:
    def group(name: str, sites: Sequence[str]) -> Group:
        return Group(name, survey.overall(flux, sites), *changes.of(flux, sites))

    sources, sites = survey.sources, survey.sites(flux)
    by_type = defaultdict(list)
    for site in sites:
        by_type[sources.igbp[site] or "unknown"].append(site)
    whole, worse = group("all", sites), survey.conditions(flux, WORSE)
    return FluxComparison(
        flux=flux,
        unit=UNITS[flux],
        regressions=tuple(_regressions(whole.inmv, whole.figures, worse)),
        only_a=_covered(sources, changes.a, flux) - whole.figures.n,
        only_b=_covered(sources, changes.b, flux) - whole.figures.n,
        overall=whole.figures,
        inmv=whole.inmv,
        metrics=whole.metrics,
        sites=tuple(group(site, [site]) for site in sites),
        vegetation=tuple(group(*each) for each in sorted(by_type.items())),
        worse=worse,
        better=survey.conditions(flux, BETTER),
    )


def _regressions(
    inmv: Change | None, overall: Figures, worse: Sequence[Condition]
) -> Iterator[str]:
    if inmv and inmv.verdict == "worse":
        yield "iNMV rose"
    material = overall.excess.sign(MATERIAL * overall.reference_absolute_error) > 0
    if material and not (inmv and inmv.verdict == "better"):
        yield "the mean absolute error rose"
    # A loss in some weather is no regression if gains in other weather pay for it.
    if worse and overall.excess.value > 0:
        yield f"errors grew with {worse[0].words}"


def _covered(sources: Sources, model: str, flux: str) -> int:
    """The observed timesteps that a model has, at any site."""

    def count(site: str) -> int:
        observed = read_series(sources.timesteps[site], [flux])[flux]
        missing = np.isnan(observed) | np.isnan(sources.simulated(model, site, flux))
        return int(np.count_nonzero(~missing))

    return sum(in_threads(count, sources.simulations[model].keys() & sources.timesteps.keys()))
