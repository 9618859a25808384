"""Why a model's own CI should refuse a candidate, B, in place of the baseline, A."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import stdtrit

from lsm_duck.core.names import abridge
from lsm_duck.diagnosis.results import Condition, Estimate, Figures, Group
from lsm_duck.diagnosis.sources import Sources, in_threads
from lsm_duck.lake.series import read_series

# A smaller rise in the mean absolute error, as a share of A's, is no regression by itself.
MATERIAL, MATERIAL_AT_SITE = 0.01, 0.1
# The share of A's timesteps at a site that B may lack, as runs end a step or two apart.
TOLERATED_GAP = 0.01
SITES_NAMED = 3


def coverage(sources: Sources, model: str, flux: str) -> dict[str, int]:
    """By site, the observed timesteps that a model has."""

    def count(site: str) -> int:
        observed = read_series(sources.timesteps[site], [flux])[flux]
        missing = np.isnan(observed) | np.isnan(sources.simulated(model, site, flux))
        return int(np.count_nonzero(~missing))

    sites = sorted(sources.simulations[model].keys() & sources.timesteps.keys())
    return dict(zip(sites, in_threads(count, sites), strict=True))


def gaps(in_a: dict[str, int], compared: Sequence[Group]) -> Iterator[str]:
    """A run that crashed must not pass on the timesteps that it survived."""
    common = {site.name: site.figures.n for site in compared}
    short = [site for site, n in in_a.items() if common.get(site, 0) < (1 - TOLERATED_GAP) * n]
    if short:
        yield f"B lacks timesteps at {abridge(short, SITES_NAMED)}"


def worsenings(
    whole: Group, sites: Sequence[Group], worse: Sequence[Condition], fluxes: int
) -> Iterator[str]:
    """`fluxes` is the number of those compared, over which the tests are corrected."""
    inmv, figures = whole.inmv, whole.figures
    if inmv and inmv.verdict == "worse" and surely_rose(inmv.change, fluxes):
        yield "iNMV rose"
    if _error_rose(figures, MATERIAL, fluxes):
        if not (inmv and inmv.verdict == "better"):
            yield "the mean absolute error rose"
    elif broken := broken_sites(sites, fluxes):
        yield f"errors grew at {abridge(broken, SITES_NAMED)}"
    # A loss in some weather is no regression if gains in other weather pay for it.
    if worse and figures.excess.value > 0:
        yield f"errors grew with {worse[0].words}"


def broken_sites(sites: Sequence[Group], fluxes: int) -> list[str]:
    """Worst first. A fault at a few sites leaves the interval over sites at zero, however large.

    Any two models differ from site to site, so there are none if other sites win half of it back.
    """
    growth = {site.name: site.figures.excess.value * site.figures.n for site in sites}
    broken = [
        s.name for s in sites if _error_rose(s.figures, MATERIAL_AT_SITE, fluxes * len(sites))
    ]
    outweighs = sum(growth.values()) > sum(growth[site] for site in broken) / 2
    return sorted(broken, key=lambda site: -growth[site]) if outweighs else []


def _error_rose(figures: Figures, share: float, tests: int) -> bool:
    material = figures.excess.value > share * figures.reference_absolute_error
    return material and surely_rose(figures.excess, tests)


def surely_rose(change: Estimate, tests: int) -> bool:
    """Whether its interval lies above zero once widened, as Student's t is, for so many tests."""
    if change.low is None or change.blocks is None or change.low <= 0:
        return False
    wide, plain = stdtrit(change.blocks - 1, [1 - 0.025 / tests, 0.975])
    return bool(change.value > (change.value - change.low) * wide / plain)
