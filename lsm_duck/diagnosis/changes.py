"""The metric suite and iNMV for two models on their common timesteps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from lsm_duck.analysis.choices import Wanted
from lsm_duck.analysis.contest import Contest, SiteRows
from lsm_duck.analysis.scores import IS_OWN, Scores
from lsm_duck.analysis.selections import FEW_SITES, UNFILTERED
from lsm_duck.analysis.site_data import SiteData
from lsm_duck.analysis.site_summaries import KEYS, Row, summary_rows, week_rows
from lsm_duck.analysis.study import ModelFlux
from lsm_duck.diagnosis.estimates import estimate, pooled_ratio
from lsm_duck.diagnosis.results import NEGLIGIBLE, STANDINGS, Change
from lsm_duck.metrics.definitions import METRICS, better_when, unsigned
from lsm_duck.metrics.summary import summary_frame
from lsm_duck.metrics.verdicts import Estimate, Term, heavy_terms, heavy_words, won

INMV, WON = "inmv", "won"


class Changes:
    def __init__(self, contest: Contest, sites: Mapping[str, Sequence[str]]) -> None:
        """`sites` has, for each flux, those with a common timestep."""
        self._contest, self._sites, self._analysis = contest, sites, contest.settings.analysis
        self._a, self._b = contest.rivals[0], contest.model
        summaries = summary_frame(KEYS, list(chain(*contest.each_site(self._summaries))))
        drawn = summaries.filter(IS_OWN, draw=1, model=self._b)
        self._weeks = {(flux, site): n for flux, site, n in drawn["flux", "site", "weeks"].rows()}
        benchmarks = contest.settings.roles["benchmarks"]
        pairs = self._paired(Scores(summaries, benchmarks, self._analysis.as_published))
        terms = pairs.filter(name=INMV)
        self._terms = terms.filter(draw=0)
        # As a change from none, so that the share won is resampled as all the rest is.
        wins = terms.with_columns(name=pl.lit(WON), a=0.0, b=won(col("b"), col("a")))
        by_site = pl.concat([pairs, wins]).group_by(
            "draw", "flux", "site", "name", maintain_order=True
        )
        self._pairs = by_site.agg(col("a", "b").sum(), terms=pl.len())

    def _summaries(self, rows: SiteRows) -> list[Row]:
        """As a build makes them, but on the common timesteps alone."""
        settings, pair = self._contest.settings, (self._a, self._b)
        fluxes = [flux for flux, sites in self._sites.items() if rows.site.name in sites]
        wanted = unfiltered((*pair, *settings.roles["benchmarks"]), fluxes)
        data = SiteData(rows.site, settings, wanted)
        data.restrict({flux: rows.series(flux).counted for flux in fluxes})
        by_weeks = unfiltered(pair, [flux for flux in fluxes if len(self._sites[flux]) < FEW_SITES])
        drawn = week_rows(data, by_weeks, settings.analysis) if by_weeks else []
        return summary_rows(data, wanted) + drawn

    def _paired(self, scores: Scores) -> pl.DataFrame:
        """A's and B's value of each metric, and of each iNMV term, where both are defined."""
        keys = ["draw", "flux", "site", "name", "metric"]
        both = pl.concat(
            each.select(*keys, "model", "value")
            for each in (
                scores.terms.with_columns(name=pl.lit(INMV), value="term"),
                scores.own_values.drop_nulls("value").with_columns(name="metric", value=unsigned()),
            )
        )
        a, b = (
            both.filter(col("model") == model).select(*keys, col("value").alias(side))
            for side, model in (("a", self._a), ("b", self._b))
        )
        return a.join(b, on=keys).sort(keys)

    def of(self, flux: str, sites: Sequence[str]) -> tuple[Change | None, tuple[Change, ...]]:
        """The change in iNMV, and in each metric, over these sites."""
        changes = self._changes(flux, sites, (INMV, *METRICS))
        return changes.pop(INMV, None), tuple(changes.values())

    def won(self, flux: str) -> Estimate | None:
        """The share of iNMV's terms in which B is the better, in per cent."""
        if not (found := self._changes(flux, self._sites[flux], [WON])):
            return None
        share = found[WON].change
        # A t interval, as with very few blocks, can reach past all or none.
        return replace(
            share, low=share.low and max(share.low, 0), high=share.high and min(share.high, 100)
        )

    def carried(self, flux: str, lean: float) -> str:
        """As `heavy_terms` finds them."""
        rows = self._terms.filter(flux=flux).select("site", "metric", col("b") - col("a"))
        terms = [Term(*row) for row in rows.rows()]
        return heavy_words(heavy_terms(terms, lean), terms, "the change in iNMV")

    def _changes(self, flux: str, sites: Sequence[str], wanted: Sequence[str]) -> dict[str, Change]:
        rows = self._pairs.filter(col("flux") == flux, col("site").is_in(sites))
        columns = {name: rows[name].to_numpy() for name in ("name", "draw", "a", "b", "terms")}
        names = columns.pop("name")
        weeks = sum(self._weeks.get((flux, site), 0) for site in sites)
        return {
            name: self._change(name, weeks, *(values[names == name] for values in columns.values()))
            for name in wanted
            if (columns["draw"][names == name] == 0).any()
        }

    def _change(
        self, name: str, weeks: int, draw: NDArray, a: NDArray, b: NDArray, terms: NDArray
    ) -> Change:
        """Draw 0 is the record itself; the others are resamples of its weeks."""
        record = draw == 0
        before, after = (float(side[record].sum() / terms[record].sum()) for side in (a, b))
        if weeks:
            with np.errstate(invalid="ignore"):
                draws = np.bincount(draw, b - a, 2)[1:] / np.bincount(draw, terms, 2)[1:]
            change = estimate(after - before, draws, weeks, "weeks")
        elif len(a) >= FEW_SITES:
            change = pooled_ratio(b - a, terms, "sites", self._analysis)
        else:
            change = Estimate(after - before)
        negligible = NEGLIGIBLE * (1 if name == INMV else abs(before))
        sign = change.sign(negligible) * (-1 if name in better_when("higher") else 1)
        same = np.abs(b - a)[record].max() <= negligible
        verdict = "same" if same else STANDINGS[sign]
        return Change("abs_mbe" if name == "mbe" else name, before, after, change, verdict)


def unfiltered(models: Iterable[str], fluxes: Sequence[str]) -> Wanted:
    return {ModelFlux(model, flux): [UNFILTERED] for model in models for flux in fluxes}
