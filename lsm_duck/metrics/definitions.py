"""The metrics. Each is one record, and a public function of `(observed, simulated)`.

A formula is a polars expression over a `Summary`. The build evaluates it for every model and site
at once, and the public function for one pair of arrays. Below, o is observed and m simulated.
"""

from collections.abc import Callable, Sequence
from inspect import cleandoc
from typing import Literal, NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from polars import col

from lsm_duck.core.errors import UserError
from lsm_duck.metrics.summariser import Summariser
from lsm_duck.metrics.summary import summary_frame

Better = Literal["lower", "higher", "zero"]
# "flux" stands for the unit of the flux that is scored.
Unit = Literal["flux", "%", ""]


class Metric(NamedTuple):
    name: str
    label: str
    # Haughton's, for the ranks.
    group: str | None
    better: Better
    unit: Unit
    formula: pl.Expr


class MetricFunction(Protocol):
    def __call__(self, observed: ArrayLike, simulated: ArrayLike) -> float: ...


METRICS: dict[str, Metric] = {}

_ARGUMENTS = """
`observed` (o) and `simulated` (m) are one-dimensional and hold the same timesteps. A timestep that
is NaN or masked in either is left out of both. With fewer than two left, the result is NaN.
"""


def _metric(
    label: str, group: str | None, better: Better = "lower", unit: Unit = ""
) -> Callable[[Callable[[], pl.Expr]], MetricFunction]:
    """Record a formula in `METRICS`, and put the function of two arrays in its place."""

    def record(formula: Callable[[], pl.Expr]) -> MetricFunction:
        metric = Metric(formula.__name__, label, group, better, unit, formula())
        METRICS[metric.name] = metric

        def function(observed: ArrayLike, simulated: ArrayLike) -> float:
            return _evaluate(metric, observed, simulated)

        function.__name__ = function.__qualname__ = metric.name
        function.__doc__ = f"{cleandoc(formula.__doc__ or '')}\n{_ARGUMENTS}"
        return function

    return record


@_metric("Bias", "common", better="zero", unit="flux")
def mbe() -> pl.Expr:
    """Mean bias error: mean(m − o). It is judged by its absolute value.

    Source: PLUMBER2's suite, Abramowitz et al. (2024).
    """
    return col("simulated_mean") - col("observed_mean")


@_metric("SD difference", "common")
def sd_diff() -> pl.Expr:
    """Difference of standard deviations: abs(1 − sd(m) / sd(o)). NaN if o is constant.

    Source: PLUMBER2's suite, Abramowitz et al. (2024).
    """
    return (1 - col("simulated_squares").sqrt() / col("observed_squares").sqrt()).abs()


@_metric("Correlation", "common", better="higher")
def corr() -> pl.Expr:
    """Pearson's correlation: cov(m, o) / (sd(m) sd(o)). NaN if either is constant.

    Source: PLUMBER2's suite, Abramowitz et al. (2024).
    """
    spreads = col("simulated_squares").sqrt() * col("observed_squares").sqrt()
    return pl.when(spreads > 0).then((col("products") / spreads).clip(-1, 1))


@_metric("NME", "common")
def nme() -> pl.Expr:
    """Normalised mean error: sum abs(m − o) / sum abs(o − mean(o)). NaN if o is constant.

    Source: PLUMBER2's suite, Abramowitz et al. (2024).
    """
    return col("absolute_errors") / col("observed_deviations")


@_metric("5th percentile gap", "extremes", unit="flux")
def p5_diff() -> pl.Expr:
    """Gap between the 5th percentiles, each linearly interpolated: abs(p5(m) − p5(o)).

    Source: PLUMBER2's suite, Abramowitz et al. (2024).
    """
    return (col("simulated_p5") - col("observed_p5")).abs()


@_metric("95th percentile gap", "extremes", unit="flux")
def p95_diff() -> pl.Expr:
    """Gap between the 95th percentiles, each linearly interpolated: abs(p95(m) − p95(o)).

    Source: PLUMBER2's suite, Abramowitz et al. (2024).
    """
    return (col("simulated_p95") - col("observed_p95")).abs()


@_metric("Overlap", "distribution", better="higher", unit="%")
def overlap() -> pl.Expr:
    """Area that the two densities share: 100 × the integral of min(density(m), density(o)).

    Each is a Gaussian kernel density on 2,048 points, with a bandwidth of
    0.9 min(sd, IQR / 1.34) n^−0.2. Values of m that lie more than one range of o beyond the
    observations add no density. NaN below 1,000 timesteps, or if o is constant.

    Source: PLUMBER2's suite, Abramowitz et al. (2024).
    """
    return (100 * col("shared_density").fill_nan(None)).clip(0, 100)


def _moment_gap(sums: str, power: int) -> pl.Expr:
    simulated, observed = (
        col(f"{side}_{sums}") / col("n") / (col(f"{side}_squares") / col("n")) ** (power / 2)
        for side in ("simulated", "observed")
    )
    return (simulated - observed).abs()


@_metric("Skewness gap", "distribution")
def skew_diff() -> pl.Expr:
    """Gap in skewness, which is mean((x − mean(x))^3) / variance^1.5. NaN if either is constant.

    Source: Haughton et al. (2018), doi:10.5194/gmd-11-195-2018.
    """
    return _moment_gap("cubes", 3)


@_metric("Kurtosis gap", "distribution")
def kurt_diff() -> pl.Expr:
    """Gap in kurtosis, which is mean((x − mean(x))^4) / variance^2. NaN if either is constant.

    Source: Haughton et al. (2018), doi:10.5194/gmd-11-195-2018.
    """
    return _moment_gap("fourths", 4)


@_metric("RMSE", None, unit="flux")
def rmse() -> pl.Expr:
    """Root mean square error: sqrt(mean((m − o)^2)).

    Source: Haughton et al. (2018), doi:10.5194/gmd-11-195-2018.
    """
    return (col("squared_errors") / col("n")).sqrt()


# These make up iNMV.
PLUMBER2_METRICS = ("mbe", "sd_diff", "corr", "nme", "p5_diff", "p95_diff", "overlap")


def _evaluate(metric: Metric, observed: ArrayLike, simulated: ArrayLike) -> float:
    tower, model = _as_series(observed, "observed"), _as_series(simulated, "simulated")
    if len(tower) != len(model):
        raise UserError(f"`observed` has {len(tower)} timesteps and `simulated` has {len(model)}.")
    summaries = summary_frame({}, Summariser(tower).summarise(model) if len(tower) else [])
    values = metric_values(summaries, []).filter(metric=metric.name)["value"].drop_nulls()
    return values.item() if len(values) else np.nan


def _as_series(values: ArrayLike, name: str) -> NDArray:
    series = np.ma.asarray(values, np.float64).filled(np.nan)
    if series.ndim != 1:
        raise UserError(f"`{name}` must be one series, but it has the shape {series.shape}.")
    if np.isinf(series).any():
        raise UserError(f"`{name}` holds an infinite value. Make it NaN to leave it out.")
    return series


def metric_values(summaries: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """One row per `keys` and metric, with `value` and `n`; none for fewer than two timesteps."""
    has_all_ten = col("squared_errors").is_not_null().alias("has_all_ten")
    return (
        summaries.filter(col("n") >= 2)
        .select(*keys, "n", has_all_ten, **{name: m.formula for name, m in METRICS.items()})
        .unpivot(list(METRICS), index=[*keys, "n", "has_all_ten"], variable_name="metric")
        .filter(col("has_all_ten") | col("metric").is_in(PLUMBER2_METRICS))
        .select(*keys, "metric", pl.when(col("value").is_finite()).then(col("value")), "n")
    )


def unsigned() -> pl.Expr:
    """`value`, with the bias absolute, so that sites cannot cancel in a mean."""
    value = col("value")
    return pl.when(col("metric").is_in(better_when("zero"))).then(value.abs()).otherwise(value)


def badness(as_published: bool = False) -> pl.Expr:
    """`value`, turned so that lower is better.

    The published scripts keep the bias signed, and round the overlap to two significant figures.
    """
    metric, value = col("metric"), col("value")
    if as_published:
        value = pl.when(metric == "overlap").then(value.round_sig_figs(2)).otherwise(value)
    else:
        value = unsigned()
    upward = metric.is_in(better_when("higher"))
    return pl.when(upward).then(-value).otherwise(value).alias("badness")


def better_when(better: Better) -> list[str]:
    return [name for name, metric in METRICS.items() if metric.better == better]
