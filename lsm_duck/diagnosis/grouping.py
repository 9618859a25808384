"""`--by`: the timesteps in groups, by one column."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lsm_duck.analysis.conditions.bounds import Thresholds
from lsm_duck.analysis.contest import SiteRows
from lsm_duck.core.names import known_names
from lsm_duck.diagnosis.scope import Scope

RANGES = 6
# The ranges are cut on every so many timesteps: a prime, so that all times of day take part.
STRIDE = 7
SEASONS = ("winter", "spring", "summer", "autumn")
UNKNOWN = "unknown"


class Grouping:
    """A number is cut into ranges of about as many timesteps. Anything else groups by value."""

    def __init__(self, scope: Scope, column: str) -> None:
        known = [name for name in scope.columns if name != "time"]
        (self.column,) = known_names("column", column, known)
        parts = scope.contest.each_site(self._some_values)
        values = pa.concat_arrays(parts)
        self._edges: NDArray[np.float32] | None = None
        if self.column == "season":
            self._edges = np.array([91, 182, 274], np.float32)
            self.names = [*SEASONS, UNKNOWN]
        elif pa.types.is_floating(values.type):
            thresholds = Thresholds(self.column, values.to_numpy(False))
            cuts = thresholds.even_cuts(RANGES)
            self._edges = thresholds.stored[cuts[1:-1] - 1]
            words = (thresholds.bound(*span).range_words() for span in pairwise(cuts))
            self.names = [*words, UNKNOWN]
        else:
            self._values = values.unique().drop_null().sort()
            self.names = [*(str(value) for value in self._values.to_pylist()), UNKNOWN]

    def _column(self, rows: SiteRows) -> pa.Array:
        return rows.table([self.column])[0].combine_chunks()

    def _some_values(self, rows: SiteRows) -> pa.Array:
        values = self._column(rows).filter(rows.asked_for)
        return values[::STRIDE] if pa.types.is_floating(values.type) else values.unique()

    def numbers(self, rows: SiteRows) -> NDArray[np.int32]:
        """Each timestep's place in `names`."""
        values, unknown = self._column(rows), len(self.names) - 1
        if self._edges is None:
            return pc.index_in(values, self._values).fill_null(unknown).to_numpy()
        numbers = values.to_numpy(False).astype(np.float32)
        return np.where(np.isnan(numbers), unknown, self._edges.searchsorted(numbers)).astype("i4")
