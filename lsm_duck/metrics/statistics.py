"""The few numbers about an observed and a simulated sample from which every metric follows."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lsm_duck.metrics.density import POINTS
from lsm_duck.metrics.samples import Sample, Series, total

OVERLAP_MINIMUM = 1000


class Statistics(NamedTuple):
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

    def for_seven(self) -> "Statistics":
        """Without what only rmse, skewness and kurtosis need."""
        return Statistics(self.n, *self[1 : self._fields.index("squared_errors")])


def pair_statistics(observed: Sample, simulated: Sample, all_ten: bool = False) -> Statistics:
    """For samples of the same timesteps; `all_ten` adds what rmse, skewness and kurtosis need."""
    errors = simulated.centred - observed.centred
    errors += simulated.mean - observed.mean
    np.abs(errors, out=errors)
    extra: tuple[float, ...] = ()
    if all_ten:
        extra = (float(errors @ errors), *observed.cubes_and_fourths, *simulated.cubes_and_fourths)
    return Statistics(
        observed.n,
        observed.mean,
        simulated.mean,
        observed.squares,
        simulated.squares,
        float(observed.centred @ simulated.centred),
        total(errors),
        observed.deviations,
        observed.p5,
        simulated.p5,
        observed.p95,
        simulated.p95,
        _shared_density(observed, simulated),
        *extra,
    )


def statistics_of(
    observed: NDArray[np.float32], simulated: NDArray[np.float32], all_ten: bool = True
) -> Statistics:
    """For two whole series, over the timesteps where both have a value."""
    tower, model = Series(observed), Series(simulated)
    both = tower.present & model.present
    if (n := int(np.count_nonzero(both))) < 2:
        return Statistics(n)
    return pair_statistics(tower.sample(both), model.sample(both), all_ten)


def statistics_frame(keys: Mapping[str, Any], rows: Sequence[tuple[Any, ...]]) -> pl.DataFrame:
    """Each row is its keys, whose polars types `keys` gives, followed by its `Statistics`."""
    schema = {**keys, **dict.fromkeys(Statistics._fields, pl.Float64), "n": pl.Int64}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _shared_density(observed: Sample, simulated: Sample) -> float | None:
    least, most = float(observed.ordered[0]), float(observed.ordered[-1])
    if observed.n < OVERLAP_MINIMUM or least == most:
        return None
    # At most one observed range to either side, or a wild value would coarsen the grid.
    low = max(min(least, float(simulated.ordered[0])), 2 * least - most)
    high = min(max(most, float(simulated.ordered[-1])), 2 * most - least)
    shared = np.minimum(observed.density(low, high), simulated.density(low, high))
    return float(shared.sum()) * (high - low) / POINTS
