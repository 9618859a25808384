"""The metric suite and iNMV for two models on their common timesteps."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from lsm_duck.analysis.selections import FEW_SITES, MOST_WEEK_DRAWS, UNFILTERED
from lsm_duck.diagnosis.results import Change, Estimate
from lsm_duck.diagnosis.sources import Sources
from lsm_duck.diagnosis.tallies import estimate, pooled_ratio
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.series import read_series
from lsm_duck.lake.templates import render
from lsm_duck.metrics.definitions import METRICS, badness, better_when, metric_values
from lsm_duck.metrics.inmv import comparable, inmv_terms
from lsm_duck.metrics.resampling import week_weights
from lsm_duck.metrics.summariser import Summariser
from lsm_duck.metrics.summary import summary_frame

INMV = "inmv"
# Draw 0 is the record itself; the others are resamples of its weeks.
KEYS = {"draw": pl.Int32, "flux": pl.String, "site": pl.String, "model": pl.String}
# A change below this share of a metric, or of iNMV's scale, is rounding.
NEGLIGIBLE = 0.001

Row = tuple[Any, ...]


class _Scored(NamedTuple):
    """One site and flux."""

    flux: str
    site: str
    # Rows of `Summary`; none if the lake's own metrics are on the same timesteps.
    rows: list[Row]


class Changes:
    def __init__(self, sources: Sources, a: str, b: str, sites: dict[str, list[str]]) -> None:
        """`sites` has, for each flux, those with a common timestep."""
        self.sources, self.a, self.b, self._sites = sources, a, b, sites
        self._benchmarks = sources.lake.roles["benchmarks"]
        self._weeks: dict[tuple[str, str], int] = {}
        stored = self._stored_metrics()
        self._stored = set(stored.select("flux", "site", "model").unique().rows())
        scored = list(chain.from_iterable(sources.each_site(self._score_site)))
        reused = pl.DataFrame(
            [(each.flux, each.site) for each in scored if not each.rows],
            schema={"flux": pl.String, "site": pl.String},
            orient="row",
        )
        rows = summary_frame(KEYS, [row for each in scored for row in each.rows])
        values = metric_values(rows, list(KEYS))
        values = pl.concat(
            [values, stored.join(reused, on=["flux", "site"]).select(values.columns)]
        )
        self._pairs = self._paired(values)

    def _stored_metrics(self) -> pl.DataFrame:
        lake, schema = (
            self.sources.lake,
            {**KEYS, "metric": pl.String, "value": pl.Float64, "n": pl.Int64},
        )
        if "metrics" not in lake.tables:
            return pl.DataFrame(schema=schema)
        with lake.connect(["metrics"]) as connection:
            return connection.sql(
                "select 0 as draw, flux, site, model, metric, value, n from metrics "
                "where filter = ? and list_contains(?, model)",
                params=[UNFILTERED.filter, [self.a, self.b, *self._benchmarks]],
            ).pl()

    def _score_site(self, site: str) -> list[_Scored]:
        return [self._score(flux, site) for flux, sites in self._sites.items() if site in sites]

    def _score(self, flux: str, site: str) -> _Scored:
        sources = self.sources
        observed = read_series(sources.timesteps[site], [flux])[flux]
        pair = {model: sources.simulated(model, site, flux) for model in (self.a, self.b)}
        common = ~np.logical_or.reduce([np.isnan(v) for v in (observed, *pair.values())])
        benchmarks = [m for m in self._benchmarks if site in sources.simulations[m]]
        by_weeks = len(self._sites[flux]) < FEW_SITES
        is_whole = np.array_equal(common, ~np.isnan(observed))
        is_stored = all((flux, site, model) in self._stored for model in (*pair, *benchmarks))
        if is_whole and is_stored and not by_weeks:
            return _Scored(flux, site, [])
        summariser = Summariser(observed)
        statistics = {
            m: summariser.summarise(sources.simulated(m, site, flux), [common])[0].for_seven()
            for m in benchmarks
        } | {m: summariser.summarise(values, [common])[0] for m, values in pair.items()}
        rows = [(0, flux, site, model, *each) for model, each in statistics.items()]
        if by_weeks:
            rows += self._week_draws(flux, site, summariser, pair, common)
        return _Scored(flux, site, rows)

    def _week_draws(
        self,
        flux: str,
        site: str,
        summariser: Summariser,
        pair: dict[str, NDArray],
        common: NDArray,
    ) -> Iterator[Row]:
        times = read_table(self.sources.timesteps[site], ["time"])
        weeks = select(render("analysis/weeks"), timesteps=times)["week"].to_numpy()[common]
        self._weeks[flux, site] = len(np.unique(weeks))
        draws = range(1, min(self.sources.resamples, MOST_WEEK_DRAWS) + 1)
        numbers, weights = week_weights(weeks, self.sources.seed, site, draws)
        # A timestep that is not common stays with the week before it, and is not kept.
        numbers = numbers[np.maximum(np.cumsum(common) - 1, 0)]
        for name, values in pair.items():
            found = summariser.summarise_resamples(values, common, numbers, weights)
            for draw, summary in zip(draws, found, strict=True):
                yield draw, flux, site, name, *summary

    def _paired(self, values: pl.DataFrame) -> pl.DataFrame:
        """A's and B's value of each metric, and of each iNMV term, where both are defined."""
        # The scale stays that of the record itself, whichever weeks are drawn.
        scale = values.filter(col("draw") == 0, col("model").is_in(self._benchmarks))
        scale = comparable(scale, values.filter(col("draw") == 0), ["flux", "site"])
        published = bool(self.sources.lake.provenance["analysis"]["as_published"])
        terms = inmv_terms(values, scale, ["flux", "site"], len(self._benchmarks), published)
        # Turning the badness back leaves the bias absolute, so that sites cannot cancel.
        upward = col("metric").is_in(better_when("higher"))
        shown = pl.when(upward).then(-badness()).otherwise(badness())
        both = pl.concat(
            [
                terms.select(*KEYS, "metric", name=pl.lit(INMV), value="term"),
                values.drop_nulls("value").select(*KEYS, "metric", name="metric", value=shown),
            ]
        )
        keys = ["draw", "flux", "site", "name", "metric"]
        a, b = (
            both.filter(col("model") == model).select(*keys, col("value").alias(side))
            for side, model in (("a", self.a), ("b", self.b))
        )
        return (
            a.join(b, on=keys)
            .sort(keys)
            .group_by(keys[:-1], maintain_order=True)
            .agg(col("a", "b").sum(), terms=pl.len())
        )

    def of(self, flux: str, sites: Sequence[str]) -> tuple[Change | None, tuple[Change, ...]]:
        """The change in iNMV, and in each metric, over these sites."""
        rows = self._pairs.filter(col("flux") == flux, col("site").is_in(sites))
        columns = {name: rows[name].to_numpy() for name in ("name", "draw", "a", "b", "terms")}
        names = columns.pop("name")
        weeks = sum(self._weeks.get((flux, site), 0) for site in sites)
        changes = {
            name: self._change(name, weeks, *(values[names == name] for values in columns.values()))
            for name in (INMV, *METRICS)
            if (columns["draw"][names == name] == 0).any()
        }
        return changes.pop(INMV, None), tuple(changes.values())

    def _change(
        self, name: str, weeks: int, draw: NDArray, a: NDArray, b: NDArray, terms: NDArray
    ) -> Change:
        record = draw == 0
        before, after = (float(side[record].sum() / terms[record].sum()) for side in (a, b))
        if weeks:
            with np.errstate(invalid="ignore"):
                draws = np.bincount(draw, b - a, 2)[1:] / np.bincount(draw, terms, 2)[1:]
            change = estimate(after - before, draws, weeks, "weeks")
        elif len(a) >= FEW_SITES:
            change = pooled_ratio(b - a, terms, "sites", self.sources)
        else:
            change = Estimate(after - before)
        negligible = NEGLIGIBLE * (1 if name == INMV else abs(before))
        sign = change.sign(negligible) * (
            -1 if name != INMV and METRICS[name].better == "higher" else 1
        )
        same = np.abs(b - a)[record].max() <= negligible
        verdict = "same" if same else {1: "worse", -1: "better", 0: "unclear"}[sign]
        return Change("abs_mbe" if name == "mbe" else name, before, after, change, verdict)
