"""A model against its rivals, one site at a time. The rivals are the best models, or a baseline."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from lsm_duck.analysis.site_columns import read_columns
from lsm_duck.analysis.study import Settings, Site
from lsm_duck.lake.series import read_series

T = TypeVar("T")
U = TypeVar("U")


class FluxSeries:
    """One flux at one site, NaN where there is no value."""

    def __init__(self, stacked: NDArray[np.float32]) -> None:
        # The rows are the tower, the model, and then each rival.
        self.stacked = stacked
        # The timesteps at which all of them have a value.
        self.counted = np.logical_and.reduce(~np.isnan(stacked))

    @cached_property
    def errors(self) -> NDArray[np.float64]:
        """Of the model and then each rival (rows). Like the two below, 0 where not counted."""
        errors = self.stacked[1:].astype(np.float64)
        errors -= self.stacked[0].astype(np.float64)
        errors[:, np.flatnonzero(~self.counted)] = 0
        return errors

    @cached_property
    def rival_absolute(self) -> NDArray[np.float64]:
        return np.abs(self.errors[1:]).mean(axis=0)

    @cached_property
    def excess(self) -> NDArray[np.float64]:
        return np.abs(self.errors[0]) - self.rival_absolute


@dataclass(frozen=True)
class Contest:
    settings: Settings
    sites: Sequence[Site]
    model: str
    rivals: Sequence[str]
    fluxes: Sequence[str]
    # The model whose states are drivers.
    states_of: str
    # By site, the only timesteps that count. At a site that is not here, all do.
    only: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict)
    threads: int = 1

    def where_all_ran(self) -> "Contest":
        """At the sites where the model and every rival have output. Without rivals, at none."""
        models = {self.model, *self.rivals}
        sites = [site for site in self.sites if self.rivals and models <= site.simulations.keys()]
        return replace(self, sites=sites)

    @property
    def seed(self) -> int:
        return self.settings.analysis.seed

    @property
    def states(self) -> Sequence[str]:
        return self.settings.states.get(self.states_of, ())

    @property
    def drivers(self) -> list[str]:
        """Those of the cells, the derived ones and the states."""
        names = *self.settings.grid.limits, *self.settings.derived, *self.states
        return list(dict.fromkeys(names))

    def each(self, work: Callable[[U], T], items: Iterable[U]) -> list[T]:
        """Reading, DuckDB and NumPy all release the interpreter."""
        with threadpool_limits(1), ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(work, items))

    def each_site(self, work: Callable[["SiteRows"], T]) -> list[T]:
        return self.each(lambda site: work(SiteRows(self, site)), self.sites)


class SiteRows:
    """One site's timesteps. Each column is read once, when it is first asked for."""

    def __init__(self, contest: Contest, site: Site) -> None:
        self.contest, self.site = contest, site
        self.asked_for = contest.only.get(site.name, np.ones(site.rows, bool))
        self._files: dict[Path, dict[str, NDArray]] = {}
        self._columns: dict[str, pa.ChunkedArray] = {}
        self._series: dict[str, FluxSeries] = {}

    def table(self, names: Iterable[str]) -> pa.Table:
        """Columns of `observations`, igbp, and states."""
        names = list(dict.fromkeys(names))
        if new := [name for name in names if name not in self._columns]:
            rows = read_columns(self.site, new, self.contest.states_of)
            self._columns |= zip(new, rows.columns, strict=True)
        return pa.table({name: self._columns[name] for name in names})

    def column(self, name: str) -> NDArray:
        return self.table([name])[0].to_numpy()

    def observed(self, flux: str) -> NDArray[np.float32]:
        """The tower's values that are scored."""
        values = self._read(self.site.timesteps, flux)
        return values if self.asked_for.all() else np.where(self.asked_for, values, np.nan)

    def simulated(self, model: str, flux: str) -> NDArray[np.float32]:
        if model not in self.site.simulations:
            return np.full(self.site.rows, np.nan, np.float32)
        return self._read(self.site.simulations[model], flux)

    def bar(self, flux: str) -> NDArray[np.float64]:
        """The largest absolute error of the best models."""
        return self._read(self.site.timesteps, f"{flux}_bar")

    def _read(self, file: Path, name: str) -> NDArray:
        """The contest's fluxes are read with it, since they will be wanted too."""
        if name not in (read := self._files.setdefault(file, {})):
            read |= read_series(file, {name, *self.contest.fluxes} - read.keys())
        return read[name]

    def series(self, flux: str) -> FluxSeries:
        if flux not in self._series:
            models = self.contest.model, *self.contest.rivals
            stacked = np.stack([self.observed(flux), *(self.simulated(m, flux) for m in models)])
            self._series[flux] = FluxSeries(stacked)
        return self._series[flux]
