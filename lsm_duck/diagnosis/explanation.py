"""`explain`: what a model's excess error over the best models is made of, and where it lies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from lsm_duck.analysis.budget import ENERGY, Part, Peak, site_accounts
from lsm_duck.analysis.conditions.sample import Sample, group_means
from lsm_duck.analysis.conditions.search import Found
from lsm_duck.analysis.conditions.tallies import WORSE
from lsm_duck.analysis.conditions.worth import fixed_summaries, with_worth
from lsm_duck.analysis.contest import Contest, SiteRows
from lsm_duck.analysis.site_data import SiteData
from lsm_duck.analysis.site_summaries import KEYS, Row, summary_rows
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import Names
from lsm_duck.core.text import printable
from lsm_duck.core.variables import UNITS
from lsm_duck.diagnosis import explanation_words, frames
from lsm_duck.diagnosis.budget_words import budget_sentences, median_lag, pooled
from lsm_duck.diagnosis.changes import unfiltered
from lsm_duck.diagnosis.examination import Examination, site_shares
from lsm_duck.diagnosis.results import BudgetPart, Condition, FluxExplanation, Result
from lsm_duck.diagnosis.scope import Scope, chosen_model
from lsm_duck.diagnosis.writeup import Writeup
from lsm_duck.lake.reader import Lake, find_lake
from lsm_duck.metrics.summary import summary_frame


@dataclass(frozen=True)
class Explanation(Result):
    model: str
    best: tuple[str, ...]
    fluxes: dict[str, FluxExplanation]
    # The budget of Qle and Qh together: available energy, and its partition.
    energy: tuple[BudgetPart, ...]
    # Fluxes that have no judged timestep.
    skipped: tuple[str, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        return frames.explanation_tables(self.fluxes.values(), self.energy)

    def writeup(self) -> Writeup:
        fluxes = [*self.fluxes.values()]
        return explanation_words.writeup(self.model, self.best, self, fluxes, self.skipped)


def explain(
    model: str,
    lake: str | Path | None = None,
    catalog: str | Path = "data_catalog.yaml",
    flux: Names | None = None,
    *,
    where: str | None = None,
    by: str | None = None,
) -> Explanation:
    """Give `model`'s error budget and the conditions in which it loses, for `flux` or for all.

    `where` keeps the timesteps that meet an SQL condition, and `by` adds figures by a column.
    """
    opened = Lake(find_lake(lake, catalog))
    model, best = chosen_model(opened, model), opened.roles["best"]
    if not best:
        raise UserError(
            f"{opened.folder} has no best models to judge against. Name some under `best` in the "
            "catalog and build again, or judge against another model with `lsm-duck compare`."
        )
    if model in best:
        raise UserError(
            f"`{printable(model)}` is one of the best models, so it never loses to them. "
            "Set it against another model with `lsm-duck compare`."
        )
    scope = Scope(opened, model, best, states_of=model, flux=flux, where=where)
    examination = Examination(scope, by, versions=False)
    accounts = _accounts(scope.everywhere, examination.found)
    explained = {flux: _explain_flux(examination, accounts, flux) for flux in examination.samples}
    summary = (budget_sentences(f, accounts.budget, accounts.peaks) for f in (*explained, ENERGY))
    return Explanation(
        summary=tuple(" ".join(sentences) for sentences in summary if sentences),
        where=where,
        by=examination.by,
        model=model,
        best=tuple(best),
        fluxes=explained,
        energy=accounts.parts(ENERGY),
        skipped=tuple(flux for flux in scope.contest.fluxes if flux not in explained),
    )


class _Accounts(NamedTuple):
    """Rows as in `error_budget` and `daily_peaks`, and those of `with_worth`."""

    budget: pl.DataFrame
    peaks: pl.DataFrame
    worth: pl.DataFrame

    def parts(self, flux: str) -> tuple[BudgetPart, ...]:
        rows = pooled(self.budget).filter(flux=flux)["component", "mse", "best_mse"]
        return tuple(BudgetPart(*row) for row in rows.rows())

    def priced(self, flux: str, condition: Condition) -> Condition:
        row = self.worth.filter(flux=flux, predicate=condition.predicate).row(0, named=True)
        return replace(condition, inmv=row["inmv"], inmv_if_fixed=row["inmv_if_fixed"])


def _accounts(contest: Contest, found: Mapping[str, Sequence[Found]]) -> _Accounts:
    settings, fluxes = contest.settings, [flux for flux in found if found[flux]]

    def at_site(rows: SiteRows) -> tuple[list[Part], list[Peak], list[Row]]:
        wanted = unfiltered((contest.model, *settings.roles["benchmarks"]), fluxes)
        data = SiteData(rows.site, settings, wanted)
        data.restrict({flux: ~np.isnan(rows.observed(flux)) for flux in fluxes})
        fixed = (row for flux in fluxes for row in fixed_summaries(rows, flux, found[flux]))
        return *site_accounts(rows), [*summary_rows(data, wanted), *fixed]

    budget, peaks, summaries = (
        [*chain(*each)] for each in zip(*contest.each_site(at_site), strict=True)
    )
    conditions = pl.DataFrame(
        [(contest.model, flux, each.predicate) for flux in fluxes for each in found[flux]],
        dict.fromkeys(("model", "flux", "predicate"), pl.String),
        orient="row",
    )
    return _Accounts(
        pl.DataFrame(budget, Part.__annotations__, orient="row"),
        pl.DataFrame(peaks, Peak.__annotations__, orient="row"),
        with_worth(conditions, summary_frame(KEYS, summaries), settings),
    )


def _explain_flux(examination: Examination, accounts: _Accounts, flux: str) -> FluxExplanation:
    overall, conditions = examination.figures(flux), examination.conditions(flux, WORSE)
    verdict = "conditions" if conditions else overall.standing
    if verdict == "worse" and _worse_everywhere(examination.samples[flux]):
        verdict = "worse everywhere"
    return FluxExplanation(
        flux=flux,
        unit=UNITS[flux],
        verdict=verdict,
        coverage_pct=examination.coverage_pct(flux),
        overall=overall,
        sites=site_shares(examination.tallies[flux].rows),
        budget=accounts.parts(flux),
        lag_minutes=median_lag(flux, accounts.peaks),
        conditions=tuple(accounts.priced(flux, each) for each in conditions),
        elsewhere=examination.elsewhere(flux) if conditions else None,
        groups=examination.groups(flux),
    )


def _worse_everywhere(sample: Sample) -> bool:
    """At the low, middle and high values of every driver."""
    thirds = (
        3 * bins.astype(np.intp) // thresholds.bins
        for bins, thresholds in zip(sample.bins, sample.thresholds, strict=True)
    )
    return all(group_means(each, sample.excess).min() >= 0 for each in thirds)
