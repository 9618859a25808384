"""Haughton's ranks: who is best at each site, averaged over sites and metrics."""

from collections.abc import Sequence

import polars as pl
from polars import col

from lsm_duck.metrics.definitions import METRICS, badness


def site_ranks(values: pl.DataFrame, contest: Sequence[str] = ()) -> pl.DataFrame:
    """Rank `model` within each `contest`, flux, site and metric; ties take the worst rank.

    A site and metric count only where every model that has the flux has a value, since a rank
    among fewer models would flatter those that remain.
    """
    field, race = [*contest, "flux"], [*contest, "flux", "site", "metric"]
    return (
        values.with_columns(badness(), entrants=col("model").n_unique().over(field))
        .filter(col("badness").count().over(race) == col("entrants"))
        .select(*race, "model", rank=col("badness").rank("max").over(race))
    )


def ranks_by_metric(ranks: pl.DataFrame, contest: Sequence[str] = ()) -> pl.DataFrame:
    return _averaged(ranks, [*contest, "model", "flux", "metric"])


def ranks_by_group(ranks: pl.DataFrame, contest: Sequence[str] = ()) -> pl.DataFrame:
    groups = {name: metric.group for name, metric in METRICS.items()}
    grouped = pl.concat(
        [
            ranks.with_columns(metric_group=pl.lit("all")),
            ranks.with_columns(
                metric_group=col("metric").replace_strict(groups, return_dtype=pl.String)
            ).drop_nulls("metric_group"),
        ]
    )
    return _averaged(grouped, [*contest, "model", "flux", "metric_group"])


def _averaged(ranks: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    return (
        ranks.group_by(keys)
        .agg(mean_rank=col("rank").mean(), n_sites=col("site").n_unique())
        .sort(keys)
    )
