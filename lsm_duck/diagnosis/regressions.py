"""Why a model's own CI should refuse a candidate, B, in place of the baseline, A."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.special import stdtrit

from lsm_duck.analysis.contest import Contest, SiteRows
from lsm_duck.core.names import abridge
from lsm_duck.diagnosis.results import Condition, Figures, Group
from lsm_duck.lake.database import select
from lsm_duck.lake.series import to_arrow
from lsm_duck.lake.templates import render
from lsm_duck.metrics.verdicts import Estimate

# A smaller rise in the mean absolute error, as a share of A's, is no regression by itself.
MATERIAL, MATERIAL_AT_SITE = 0.01, 0.1
# Noise goes both ways. This is the most that its bad days outweigh its good ones.
LOPSIDED = 5
# B's error on a wild day is this many times A's, and A's on all but its worst days at that site.
WILD, BAD_DAYS = 4, 0.99
SITES_NAMED = 3


class SiteRecord(NamedTuple):
    """What the two models did at one site. Counts are of observed timesteps."""

    only_a: int
    only_b: int
    # A's values that B lacks, observed or not.
    lacking: int
    # The rise in the summed absolute error on each day.
    growth: NDArray[np.float64]
    wild_days: list[str]


def site_records(contest: Contest) -> dict[str, dict[str, SiteRecord]]:
    """By flux and site. `contest` has every tower, even where one of the two did not run."""
    records = contest.each_site(lambda rows: {f: _record(rows, f) for f in contest.fluxes})
    return {
        flux: {site.name: own[flux] for site, own in zip(contest.sites, records, strict=True)}
        for flux in contest.fluxes
    }


def _record(site: SiteRows, flux: str) -> SiteRecord:
    observed, b, a = site.series(flux).stacked
    columns = {"time": site.column("time"), "observed": observed, "a": a, "b": b}
    rows = pa.table({name: to_arrow(values) for name, values in columns.items()})
    days = select(render("diagnosis/daily_changes"), site_rows=rows)
    a_rmse, b_rmse = days["a_rmse"].to_numpy(), days["b_rmse"].to_numpy()
    bad_day = np.quantile(a_rmse, BAD_DAYS) if len(days) else 0
    wild = days["day"].to_numpy()[b_rmse > WILD * np.maximum(a_rmse, bad_day)]
    in_tower, in_a, in_b = (~np.isnan(values) for values in (observed, a, b))
    lacking = in_a & ~in_b & site.asked_for
    return SiteRecord(
        only_a=int((in_tower & in_a & ~in_b).sum()),
        only_b=int((in_tower & in_b & ~in_a).sum()),
        # Some models do not write the first or the last step of a run.
        lacking=int(lacking[in_a][1:-1].sum()),
        growth=days["growth"].to_numpy(),
        wild_days=[str(day) for day in wild],
    )


def failures(records: Mapping[str, SiteRecord]) -> Iterator[str]:
    """A run that crashed or blew up fails, however well it did at other times."""
    if short := [site for site, record in records.items() if record.lacking]:
        yield f"B lacks timesteps at {abridge(short, SITES_NAMED)}"
    wild = [f"{site} ({r.wild_days[0]})" for site, r in records.items() if r.wild_days]
    if wild:
        yield f"B has days with errors far beyond A's, first at {abridge(wild, SITES_NAMED)}"


def worsenings(
    whole: Group,
    sites: Sequence[Group],
    records: Mapping[str, SiteRecord],
    worse: Sequence[Condition],
    fluxes: int,
) -> Iterator[str]:
    """`fluxes` is the number of those compared, over which the tests are corrected."""
    inmv, figures = whole.inmv, whole.figures
    if inmv and inmv.verdict == "worse" and surely_rose(inmv.change, fluxes):
        yield "iNMV rose"
    growth = {site: record.growth for site, record in records.items()}
    broken = broken_sites(sites, growth, fluxes)
    rose = _error_rose(figures, np.concatenate(list(growth.values())), MATERIAL, fluxes)
    if rose and not (inmv and inmv.verdict == "better"):
        yield "the mean absolute error rose"
    if broken and len(broken) < len(sites):
        yield f"errors grew at {abridge(broken, SITES_NAMED)}"
    # A loss in some weather is no regression if gains in other weather pay for it.
    if worse and figures.excess.value > 0:
        yield f"errors grew with {worse[0].words}"


def broken_sites(sites: Sequence[Group], growth: Mapping[str, NDArray], fluxes: int) -> list[str]:
    """Worst first. A fault at a few sites leaves the interval over sites at zero, however large.

    Any two models differ from site to site, so there are none if other sites win half of it back.
    """
    total = {site.name: growth[site.name].sum() for site in sites}
    broken = [
        site.name
        for site in sites
        if _error_rose(site.figures, growth[site.name], MATERIAL_AT_SITE, fluxes * len(sites))
    ]
    outweighs = sum(total.values()) > sum(total[site] for site in broken) / 2
    return sorted(broken, key=lambda site: -total[site]) if outweighs else []


def _error_rose(figures: Figures, growth: NDArray, share: float, tests: int) -> bool:
    """An interval cannot see a rise that a few weeks hold, so a lopsided one counts as well."""
    material = figures.excess.value > share * figures.reference_absolute_error
    lopsided = growth[growth > 0].sum() > -LOPSIDED * growth[growth < 0].sum()
    return material and (bool(lopsided) or surely_rose(figures.excess, tests))


def surely_rose(change: Estimate, tests: int) -> bool:
    """Whether its interval lies above zero once widened, as Student's t is, for so many tests."""
    if change.low is None or change.blocks is None or change.low <= 0:
        return False
    wide, plain = stdtrit(change.blocks - 1, [1 - 0.025 / tests, 0.975])
    return bool(change.value > (change.value - change.low) * wide / plain)
