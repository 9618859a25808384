"""`compare`: what changed from a baseline, A, to a candidate, B."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from lsm_duck.analysis.conditions.tallies import BETTER, WORSE
from lsm_duck.core.names import Names
from lsm_duck.core.variables import UNITS
from lsm_duck.diagnosis import comparison_words, frames
from lsm_duck.diagnosis.changes import Changes
from lsm_duck.diagnosis.examination import Examination
from lsm_duck.diagnosis.grouping import UNKNOWN
from lsm_duck.diagnosis.regressions import SiteRecord, failures, site_records, worsenings
from lsm_duck.diagnosis.results import Change, Figures, FluxComparison, Group, Result
from lsm_duck.diagnosis.scope import Scope, chosen_model
from lsm_duck.diagnosis.writeup import Writeup
from lsm_duck.lake.reader import Lake, find_lake
from lsm_duck.metrics.verdicts import Estimate, disagree, verdict


@dataclass(frozen=True)
class Comparison(Result):
    """Every change is B, the candidate, minus A, the baseline."""

    a: str
    b: str
    regression: bool
    fluxes: dict[str, FluxComparison]
    # Fluxes that have no common timestep, and those of them that A has, which is a regression.
    skipped: tuple[str, ...]
    lost: tuple[str, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        return frames.comparison_tables(self.fluxes.values())

    def writeup(self) -> Writeup:
        title = f"From {self.a} (A, the baseline) to {self.b} (B, the candidate)"
        return comparison_words.writeup(title, self, [*self.fluxes.values()], self.skipped)


def compare(
    a: str,
    b: str,
    lake: str | Path | None = None,
    catalog: str | Path = "data_catalog.yaml",
    flux: Names | None = None,
    *,
    where: str | None = None,
    by: str | None = None,
) -> Comparison:
    """Every change is `b`, the candidate, minus `a`, the baseline, on their common timesteps.

    `where` keeps the timesteps that meet an SQL condition, and `by` adds figures by a column.
    """
    opened = Lake(find_lake(lake, catalog))
    a, b = chosen_model(opened, a), chosen_model(opened, b)
    scope = Scope(opened, b, [a], states_of=a, flux=flux, where=where)
    examination, records = Examination(scope, by, versions=True), site_records(scope.everywhere)
    sites = {f: each.rows["site"].unique().to_list() for f, each in examination.tallies.items()}
    changes = Changes(scope.contest, sites)
    compared = {f: _compare_flux(examination, changes, records[f], f) for f in sites}
    skipped = tuple(flux for flux in records if flux not in compared)
    lost = tuple(flux for flux in skipped if any(each.only_a for each in records[flux].values()))
    return Comparison(
        summary=tuple(comparison_words.summary([*compared.values()], lost)),
        where=where,
        by=examination.by,
        a=a,
        b=b,
        regression=bool(lost) or any(each.regressions for each in compared.values()),
        fluxes=compared,
        skipped=skipped,
        lost=lost,
    )


def _compare_flux(
    examination: Examination, changes: Changes, records: dict[str, SiteRecord], flux: str
) -> FluxComparison:
    by_site = examination.tallies[flux].rows.partition_by("site", as_dict=True)

    def group(name: str, sites: Sequence[str]) -> Group:
        figures = examination.figures(flux, pl.concat(by_site[site,] for site in sites))
        return Group(name, figures, *changes.of(flux, sites))

    sites, by_type = sorted(site for (site,) in by_site), defaultdict(list)
    for site in examination.contest.sites:
        if site.name in sites:
            by_type[site.place.igbp or UNKNOWN].append(site.name)
    whole, worse = group("all", sites), examination.conditions(flux, WORSE)
    each_site = tuple(group(site, [site]) for site in sites)
    fluxes, won = len(examination.samples), changes.won(flux)
    judged = _verdict(whole.figures, whole.inmv, won)
    at_odds = (
        whole.inmv.change.value if whole.inmv and won and disagree(whole.inmv.change, won) else 0
    )
    return FluxComparison(
        flux=flux,
        unit=UNITS[flux],
        verdict=judged,
        regressions=(*failures(records), *worsenings(whole, each_site, records, worse, fluxes)),
        only_a=sum(record.only_a for record in records.values()),
        only_b=sum(record.only_b for record in records.values()),
        coverage_pct=examination.coverage_pct(flux),
        overall=whole.figures,
        inmv=whole.inmv,
        won=won,
        carried=changes.carried(flux, lean=at_odds * (judged == "mixed")),
        metrics=whole.metrics,
        sites=each_site,
        vegetation=tuple(group(*each) for each in sorted(by_type.items())),
        groups=examination.groups(flux),
        worse=worse,
        better=examination.conditions(flux, BETTER),
    )


def _verdict(figures: Figures, inmv: Change | None, won: Estimate | None) -> str:
    """By iNMV and the share won, as against a benchmark, or else by the mean absolute error."""
    if not figures.departure:
        return "same"
    if not (inmv and won) or inmv.verdict == "same":
        return figures.standing
    judged = {"beats": "better", "loses": "worse"}.get(
        by_scores := verdict(inmv.change, won), by_scores
    )
    judged = figures.standing if judged == "unclear" else judged
    at_odds = inmv.change.lean(0) * figures.excess.lean(0) < 0 or disagree(inmv.change, won)
    return "mixed" if at_odds and judged != "unclear" else judged
