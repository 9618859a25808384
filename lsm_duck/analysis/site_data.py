"""One site's series in memory, and which of its timesteps each filter keeps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsm_duck.analysis.exchange import gather, inverse
from lsm_duck.analysis.filters import apply_weather_filters
from lsm_duck.analysis.selections import SHUFFLED, UNFILTERED, Selection
from lsm_duck.analysis.study import ModelFlux, Settings, Site
from lsm_duck.catalog.spec import MEAN_MODEL
from lsm_duck.core.names import mentioned
from lsm_duck.lake.series import read_series

Wanted = Mapping[ModelFlux, Sequence[Selection]]


class RatioFiles(NamedTuple):
    """What `cells.pool_cells` wrote, and one site's place in it."""

    files: Sequence[Path]
    place: int


class SiteData:
    def __init__(
        self, site: Site, settings: Settings, wanted: Wanted, ratios: RatioFiles | None = None
    ) -> None:
        """`ratios` are needed for loss-ratio filters only."""
        self.site, self.roles = site, settings.roles
        self.fluxes = list(dict.fromkeys(each.flux for each in wanted))
        self.observed = read_series(site.timesteps, self.fluxes)
        self._simulated: dict[str, dict[str, NDArray]] = {}
        self._contents = settings.contents
        weather = defaultdict[str | None, dict[str, str | None]](dict)
        for subject, own in wanted.items():
            for each in (each for each in own if each != UNFILTERED and not each.threshold):
                weather[self._owner(subject, each)][each.filter] = each.condition
        self._weather = {
            model: apply_weather_filters(site, conditions, self._contents, model)
            for model, conditions in weather.items()
        }
        is_by_cell = any(each.threshold for own in wanted.values() for each in own)
        self._ratios = _in_time_order(gather(*ratios)) if ratios and is_by_cell else {}

    def _owner(self, subject: ModelFlux, selection: Selection) -> str | None:
        """A filter keeps the same timesteps of every model, unless it names a state."""
        states, condition = self._contents.states, selection.condition
        return subject.model if condition and mentioned(condition, states) else None

    def restrict(self, keeps: Mapping[str, NDArray[np.bool_]]) -> None:
        """From now on, only these timesteps of each flux are observed."""
        self.observed |= {f: np.where(keep, self.observed[f], np.nan) for f, keep in keeps.items()}

    def simulated(self, model: str, flux: str) -> NDArray:
        if model == MEAN_MODEL:
            return self._mean_model(flux)
        if model not in self.site.simulations:
            return np.full(self.site.rows, np.nan, np.float32)
        if model not in self._simulated:
            self._simulated[model] = read_series(self.site.simulations[model], self.fluxes)
        return self._simulated[model][flux]

    def _mean_model(self, flux: str) -> NDArray:
        total, count = np.zeros((2, self.site.rows))
        for model in self.roles["evaluated"]:
            if model in self.site.simulations:
                values = read_series(self.site.simulations[model], [flux])[flux]
                present = ~np.isnan(values)
                np.add(total, values, out=total, where=present)
                count += present
        with np.errstate(invalid="ignore"):
            return (total / count).astype(np.float32)

    def paired(self, subject: ModelFlux) -> NDArray[np.bool_]:
        """The timesteps at which both the tower and the model have a value."""
        return ~np.isnan(self.observed[subject.flux]) & ~np.isnan(self.simulated(*subject))

    def kept(self, subject: ModelFlux, selection: Selection, paired: NDArray) -> NDArray[np.bool_]:
        if selection == UNFILTERED:
            return paired
        if not selection.threshold:
            return paired & self._weather[self._owner(subject, selection)][selection.filter]
        ratios = self._ratios[subject.under(selection.cells).column("loss_ratio")]
        return paired & (ratios < selection.threshold)


def _in_time_order(rows: pa.Table) -> dict[str, NDArray[np.int8]]:
    columns = {name: rows[name].to_numpy() for name in rows.column_names}
    own, shuffled = (
        inverse(columns.pop(name, np.empty(0, int))) for name in ("step", "shuffled_step")
    )
    return {
        name: values.take(shuffled if name.endswith(f"_{SHUFFLED}_loss_ratio") else own)
        for name, values in columns.items()
    }
