"""Which timesteps are scored: a filter, or one of its controls."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lsm_duck.core.names import mentioned
from lsm_duck.lake.tables.definition import state_names

LIKE_FOR_LIKE, SHUFFLED, HELD_OUT = "like_for_like", "shuffled", "held_out"
# The filter's own result, where a control's name would stand.
NO_CONTROL = ""
# Below this many sites, weeks are resampled instead.
FEW_SITES = 5
# Each resample of weeks recomputes the whole suite, so there are fewer of them than of sites.
MOST_WEEK_DRAWS = 200


class Selection(NamedTuple):
    filter: str
    control: str = NO_CONTROL
    # For a loss-ratio filter, the ratio at which a cell is dropped.
    threshold: int | None = None
    # For a filter of the user's own, its SQL.
    condition: str | None = None

    @property
    def cells(self) -> str:
        """Which pooling of cells a loss-ratio selection needs: the real one, or a control's."""
        return NO_CONTROL if self.control == LIKE_FOR_LIKE else self.control

    def controls(self) -> list["Selection"]:
        names = (LIKE_FOR_LIKE, SHUFFLED, HELD_OUT) if self.threshold else (LIKE_FOR_LIKE,)
        return [self._replace(control=name) for name in names]


UNFILTERED = Selection("none")


def loss_ratio_filter(threshold: int) -> Selection:
    return Selection(f"lrf{threshold}", threshold=threshold)


def lacked(states: Mapping[str, Sequence[str]], model: str, sql: str) -> list[str]:
    """The other models' states that the SQL names. This model has no result that rests on one."""
    return [
        name for name in mentioned(sql, state_names(states)) if name not in states.get(model, ())
    ]
