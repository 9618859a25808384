"""One site's series in memory, and which of their timesteps are scored."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.choices import Choices, Wanted
from lsm_duck.analysis.selections import UNFILTERED, Selection
from lsm_duck.analysis.study import ModelFlux, Settings, Site
from lsm_duck.catalog.spec import MEAN_MODEL
from lsm_duck.lake.series import read_series


class SiteData:
    def __init__(
        self, site: Site, settings: Settings, wanted: Wanted, choices: Choices | None = None
    ) -> None:
        """`choices` are needed for filters only."""
        self.site, self.roles, self._choices = site, settings.roles, choices
        self.fluxes = list(dict.fromkeys(each.flux for each in wanted))
        self.observed = read_series(site.timesteps, self.fluxes)
        self._simulated: dict[str, dict[str, NDArray]] = {}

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
        total, count = np.zeros(self.site.rows), np.zeros(self.site.rows, np.int32)
        for model in self.roles["evaluated"]:
            if model in self.site.simulations:
                values = read_series(self.site.simulations[model], [flux])[flux]
                present = ~np.isnan(values)
                total += values if present.all() else np.where(present, values, 0)
                count += present
        with np.errstate(invalid="ignore"):
            return (total / count).astype(np.float32)

    def paired(self, subject: ModelFlux) -> NDArray[np.bool_]:
        """The timesteps at which both the tower and the model have a value."""
        return ~np.isnan(self.observed[subject.flux]) & ~np.isnan(self.simulated(*subject))

    def kept(self, subject: ModelFlux, selection: Selection, paired: NDArray) -> NDArray[np.bool_]:
        if selection == UNFILTERED:
            return paired
        assert self._choices
        return paired & self._choices.keeps(self.site.name, subject, selection)
