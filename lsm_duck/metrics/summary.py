"""The few numbers about a tower's and a model's series from which every metric follows."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl


class Summary(NamedTuple):
    """Sums of powers are about the mean. With fewer than two timesteps there is only `n`."""

    n: int
    observed_mean: float | None = None
    simulated_mean: float | None = None
    observed_squares: float | None = None
    simulated_squares: float | None = None
    products: float | None = None
    absolute_errors: float | None = None
    observed_deviations: float | None = None
    observed_p5: float | None = None
    simulated_p5: float | None = None
    observed_p95: float | None = None
    simulated_p95: float | None = None
    shared_density: float | None = None
    squared_errors: float | None = None
    observed_cubes: float | None = None
    observed_fourths: float | None = None
    simulated_cubes: float | None = None
    simulated_fourths: float | None = None

    def for_seven(self) -> "Summary":
        """Without what only rmse, skewness and kurtosis need."""
        return Summary(self.n, *self[1 : self._fields.index("squared_errors")])


def summary_frame(keys: Mapping[str, Any], rows: Sequence[tuple[Any, ...]]) -> pl.DataFrame:
    """Each row is its keys, whose polars types `keys` gives, followed by its `Summary`."""
    schema = {**keys, **dict.fromkeys(Summary._fields, pl.Float64), "n": pl.Int64}
    return pl.DataFrame(rows, schema=schema, orient="row")
