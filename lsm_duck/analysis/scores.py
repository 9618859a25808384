"""From the sites' summaries to iNMV: scores, controls and their intervals."""

from functools import cached_property

import polars as pl
from polars import col

from lsm_duck.analysis.selections import LIKE_FOR_LIKE, NO_CONTROL, UNFILTERED
from lsm_duck.metrics.definitions import metric_values
from lsm_duck.metrics.inmv import comparable, improvement_pct, inmv_terms, summarise_terms
from lsm_duck.metrics.verdicts import won

MODEL_FLUX = ["draw", "model", "flux"]
SELECTION = [*MODEL_FLUX, "filter", "control"]
IS_OWN = col("benchmark").is_null()
IS_UNFILTERED = col("filter") == UNFILTERED.filter


class Scores:
    """`summaries` has the columns of `site_summaries.KEYS`, and every model's unfiltered rows."""

    def __init__(self, summaries: pl.DataFrame, benchmarks: list[str], as_published: bool) -> None:
        self.summaries = summaries
        self.benchmarks, self.as_published = benchmarks, as_published

    @cached_property
    def own_values(self) -> pl.DataFrame:
        return metric_values(self.summaries.filter(IS_OWN), [*SELECTION, "site"])

    @cached_property
    def scale_values(self) -> pl.DataFrame:
        """The unfiltered benchmarks' metrics over the timesteps that each model covers."""
        keys = [*MODEL_FLUX, "site", "benchmark"]
        rescored = metric_values(self.summaries.filter(IS_UNFILTERED, ~IS_OWN), keys)
        whole = self.own_values.filter(IS_UNFILTERED, col("model").is_in(self.benchmarks))
        shared = (
            self.summaries.filter(IS_UNFILTERED, "complete")
            .select(*MODEL_FLUX, "site")
            .join(
                whole.rename({"model": "benchmark"}),
                on=["draw", "flux", "site"],
                maintain_order="left_right",
            )
        )
        scale = pl.concat([rescored, shared.select(rescored.columns)])
        return comparable(scale, self.own_values.filter(IS_UNFILTERED), [*MODEL_FLUX, "site"])

    def _terms(self, values: pl.DataFrame, scale: pl.DataFrame, *on: str) -> pl.DataFrame:
        keys = [*MODEL_FLUX, "site", *on]
        return inmv_terms(values, scale, keys, len(self.benchmarks), self.as_published)

    @cached_property
    def terms(self) -> pl.DataFrame:
        """One row per selection, site and metric that counts."""
        return self._terms(self.own_values, self.scale_values)

    @cached_property
    def benchmark_terms(self) -> pl.DataFrame:
        """The benchmarks' own terms, on each model's timesteps."""
        return self._terms(self.scale_values, self.scale_values)

    @cached_property
    def contests(self) -> pl.DataFrame:
        """Each unfiltered term against each benchmark's: their `difference`, and `won`."""
        keys = [*MODEL_FLUX, "site", "metric"]
        own, theirs = col("own"), col("term")
        return self.benchmark_terms.join(
            self.terms.filter(IS_UNFILTERED).select(*keys, own="term"),
            on=keys,
            maintain_order="left",
        ).select(*keys, "benchmark", difference=own - theirs, won=won(own, theirs))

    def like_for_like_terms(self, filtered: pl.DataFrame) -> pl.DataFrame:
        rescored = self.summaries.filter(col("control") == LIKE_FOR_LIKE)
        keys = [*MODEL_FLUX, "site", "benchmark"]
        scale = metric_values(rescored, [*keys, "filter"])
        scale = scale.join(self.scale_values, on=keys, how="semi", maintain_order="left")
        return self._terms(filtered, scale, "filter").with_columns(control=pl.lit(LIKE_FOR_LIKE))

    def table(self) -> pl.DataFrame:
        """One row per selection, the controls among them."""
        own = self.summaries.filter(IS_OWN, pl.lit(bool(self.benchmarks)))
        kept = own.group_by(SELECTION).agg(kept=col("n").sum())
        terms = self.terms
        is_filter = ~IS_UNFILTERED & (col("control") == NO_CONTROL)
        if (self.summaries["control"] == LIKE_FOR_LIKE).any():
            terms = pl.concat([terms, self.like_for_like_terms(self.own_values.filter(is_filter))])
            kept = pl.concat(
                [kept, kept.filter(is_filter).with_columns(control=pl.lit(LIKE_FOR_LIKE))]
            )
        scores = kept.join(summarise_terms(terms, SELECTION), on=SELECTION, how="left")
        unfiltered = scores.filter(IS_UNFILTERED).select(
            *MODEL_FLUX, all_inmv="inmv", all_kept="kept"
        )
        return (
            scores.join(unfiltered, on=MODEL_FLUX)
            .with_columns(
                col("n_sites").fill_null(0),
                removed_pct=100 * (1 - col("kept") / col("all_kept")),
                improvement_pct=improvement_pct(col("all_inmv"), col("inmv")),
            )
            .sort(SELECTION)
        )
