"""iNMV: each metric on the scale from the best benchmark (0) to the worst (1)."""

from collections.abc import Sequence

import polars as pl
from polars import col

from lsm_duck.metrics.definitions import PLUMBER2_METRICS, badness


def inmv_terms(
    scored: pl.DataFrame,
    benchmarks: pl.DataFrame,
    on: Sequence[str],
    n_benchmarks: int,
    as_published: bool,
) -> pl.DataFrame:
    """`scored`, as from `metric_values`, with a `term` against the `benchmarks` that match `on`.

    There is no row where the value is undefined, a benchmark has none, or their `span` is 0.
    """
    bad = badness(as_published)
    scale = (
        benchmarks.filter(col("metric").is_in(PLUMBER2_METRICS))
        .group_by(*on, "metric")
        .agg(best=bad.min(), span=bad.max() - bad.min(), counted=bad.count())
        .filter(col("counted") == n_benchmarks, col("span") > 0)
    )
    return (
        scored.drop_nulls("value")
        .join(scale, on=[*on, "metric"], maintain_order="left")
        .select(*scored.columns, "span", term=(bad - col("best")) / col("span"))
    )


def comparable(benchmarks: pl.DataFrame, models: pl.DataFrame, on: Sequence[str]) -> pl.DataFrame:
    """The `benchmarks` rows that rest on at least half as many timesteps as the `models` row.

    A benchmark with a few gaps still gives a fair scale; one with a sliver of the record does not.
    """
    needed = models.group_by(on).agg(needed=col("n").max())
    paired = benchmarks.join(needed, on=on, maintain_order="left")
    return paired.filter(2 * col("n") >= col("needed")).drop("needed")


def summarise_terms(terms: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    return terms.group_by(keys, maintain_order=True).agg(
        inmv=col("term").mean(), inmv_median=col("term").median(), n_sites=col("site").n_unique()
    )


def improvement_pct(unfiltered: pl.Expr, filtered: pl.Expr) -> pl.Expr:
    return pl.when(unfiltered != 0).then(100 * (unfiltered - filtered) / unfiltered.abs())
