"""The metrics, as polars expressions over `Statistics`. An undefined value is null.

The first seven are PLUMBER2's (Abramowitz et al. 2024); the groups are Haughton et al.'s (2018).
"""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
from polars import col


class Metric(NamedTuple):
    value: pl.Expr
    group: str | None
    higher_is_better: bool = False


def _gap(statistic: str) -> pl.Expr:
    return (col(f"simulated_{statistic}") - col(f"observed_{statistic}")).abs()


def _moment_gap(sums: str, power: int) -> pl.Expr:
    """The absolute difference of a standardised moment, as a plain ratio of moments."""
    simulated, observed = (
        col(f"{side}_{sums}") / col("n") / (col(f"{side}_squares") / col("n")) ** (power / 2)
        for side in ("simulated", "observed")
    )
    return (simulated - observed).abs()


_SPREADS = col("simulated_squares").sqrt(), col("observed_squares").sqrt()

METRICS = {
    "mbe": Metric(col("simulated_mean") - col("observed_mean"), "common"),
    "sd_diff": Metric((1 - _SPREADS[0] / _SPREADS[1]).abs(), "common"),
    "corr": Metric((col("products") / (_SPREADS[0] * _SPREADS[1])).clip(-1, 1), "common", True),
    "nme": Metric(col("absolute_errors") / col("observed_deviations"), "common"),
    "p5_diff": Metric(_gap("p5"), "extremes"),
    "p95_diff": Metric(_gap("p95"), "extremes"),
    "overlap": Metric((100 * col("shared_density")).clip(0, 100), "distribution", True),
    "skew_diff": Metric(_moment_gap("cubes", 3), "distribution"),
    "kurt_diff": Metric(_moment_gap("fourths", 4), "distribution"),
    "rmse": Metric((col("squared_errors") / col("n")).sqrt(), None),
}
PLUMBER2_METRICS = tuple(METRICS)[:7]


def metric_values(statistics: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """One row per `keys` and metric, with `value` and `n`; none for fewer than two timesteps."""
    has_all_ten = col("squared_errors").is_not_null().alias("has_all_ten")
    return (
        statistics.filter(col("n") >= 2)
        .select(*keys, "n", has_all_ten, **{name: m.value for name, m in METRICS.items()})
        .unpivot(list(METRICS), index=[*keys, "n", "has_all_ten"], variable_name="metric")
        .filter(col("has_all_ten") | col("metric").is_in(PLUMBER2_METRICS))
        .select(*keys, "metric", pl.when(col("value").is_finite()).then(col("value")), "n")
    )


def badness(as_published: bool = False) -> pl.Expr:
    """`value`, turned so that lower is better.

    The published scripts keep the bias signed, and round the overlap to two significant figures.
    """
    metric, value = col("metric"), col("value")
    if as_published:
        value = pl.when(metric == "overlap").then(value.round_sig_figs(2)).otherwise(value)
    else:
        value = pl.when(metric == "mbe").then(value.abs()).otherwise(value)
    upward = [name for name, definition in METRICS.items() if definition.higher_is_better]
    return pl.when(metric.is_in(upward)).then(-value).otherwise(value).alias("badness")
