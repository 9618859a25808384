"""Which timesteps of some sites each filter and control keeps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsm_duck.analysis.exchange import gather, inverse
from lsm_duck.analysis.filters import apply_weather_filters
from lsm_duck.analysis.selections import SHUFFLED, UNFILTERED, Selection
from lsm_duck.analysis.study import ModelFlux, Settings, Site
from lsm_duck.core.names import mentioned

Wanted = Mapping[ModelFlux, Sequence[Selection]]


class Block(NamedTuple):
    """The sites of one job, and their place in the files that `cells.pool_cells` wrote."""

    sites: Sequence[Site]
    ratio_files: Sequence[Path]
    place: int


class Choices:
    def __init__(self, block: Block, settings: Settings, wanted: Wanted) -> None:
        self._states = settings.contents.states
        ends = accumulate(site.rows for site in block.sites)
        self._rows = {
            s.name: slice(end - s.rows, end) for s, end in zip(block.sites, ends, strict=True)
        }
        weather = defaultdict[str | None, dict[str, str | None]](dict)
        for subject, own in wanted.items():
            for each in (each for each in own if each != UNFILTERED and not each.threshold):
                weather[self._owner(subject, each)][each.filter] = each.condition
        self._weather = {
            model: apply_weather_filters(block.sites, conditions, settings.contents, model)
            for model, conditions in weather.items()
        }
        is_by_cell = any(each.threshold for own in wanted.values() for each in own)
        self._ratios = _in_time_order(gather(block.ratio_files, block.place)) if is_by_cell else {}

    def keeps(self, site: str, subject: ModelFlux, selection: Selection) -> NDArray[np.bool_]:
        if selection.threshold:
            ratios = self._ratios[subject.under(selection.cells).column("loss_ratio")]
            return ratios[self._rows[site]] < selection.threshold
        return self._weather[self._owner(subject, selection)][selection.filter][self._rows[site]]

    def _owner(self, subject: ModelFlux, selection: Selection) -> str | None:
        """A filter keeps the same timesteps of every model, unless it names a state."""
        condition = selection.condition
        return subject.model if condition and mentioned(condition, self._states) else None


def _in_time_order(rows: pa.Table) -> dict[str, NDArray[np.int8]]:
    columns = {name: rows[name].to_numpy() for name in rows.column_names}
    own, shuffled = (
        inverse(columns.pop(name, np.empty(0, int))) for name in ("step", "shuffled_step")
    )
    return {
        name: values.take(shuffled if name.endswith(f"_{SHUFFLED}_loss_ratio") else own)
        for name, values in columns.items()
    }
