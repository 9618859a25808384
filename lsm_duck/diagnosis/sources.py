"""A lake's per-site files, checked once and read side by side."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from lsm_duck.core.errors import UserError
from lsm_duck.core.names import known_names
from lsm_duck.core.text import printable
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.series import read_series

T = TypeVar("T")
U = TypeVar("U")
# Each thread holds one site in memory, and more than a few only queue for the interpreter.
MOST_THREADS = 4


def chosen_fluxes(flux: str | Iterable[str] | None) -> list[str]:
    """In the usual order and spelling. All three, if none is named."""
    named = known_names("flux", flux or DEFAULT_FLUXES, DEFAULT_FLUXES)
    return [name for name in DEFAULT_FLUXES if name in named]


def chosen_model(lake: Lake, name: str) -> str:
    return known_names("model", name, lake.roles["evaluated"] + lake.roles["empirical"])[0]


class Sources:
    """The sites at which every one of `models` has output."""

    def __init__(self, lake: Lake, models: Sequence[str]) -> None:
        if not {"observations", "timesteps", "simulations"} <= lake.datasets.keys():
            fix = (
                "Ask for a bundle that was exported with --timesteps."
                if lake.manifest.get("kind") == "bundle"
                else "Run `lsm-duck build scores fingerprints`."
            )
            raise UserError(f"{lake.folder} lacks the timestep tables that this needs. {fix}")
        self.lake = lake
        with lake.connect(["sites"]) as connection:
            rows = connection.sql(
                "select site, igbp, step_seconds, timesteps from sites"
            ).fetchall()
        self.igbp, self.step_seconds, self.lengths = (
            {row[0]: row[column] for row in rows} for column in (1, 2, 3)
        )
        settings = lake.provenance["analysis"]
        self.seed, self.resamples = int(settings["seed"]), int(settings["resamples"])
        self.observations = lake.site_files("observations", self.igbp)
        self.timesteps = lake.site_files("timesteps", self.igbp)
        self.simulations = {
            model: lake.site_files("simulations", self.igbp, model)
            for model in {*models, *lake.roles["benchmarks"]}
        }
        for model in models:
            if not self.simulations[model]:
                raise UserError(f"{lake.folder} has no timesteps of `{printable(model)}`.")
        files = self.observations, self.timesteps, *(self.simulations[m] for m in models)
        self.sites = sorted(site for site in self.igbp if all(site in each for each in files))
        if not self.sites:
            raise UserError(printable(f"There is no site that has all of: {', '.join(models)}."))

    def simulated(self, model: str, site: str, flux: str) -> NDArray:
        return read_series(self.simulations[model][site], [flux])[flux]

    def observed(self, flux: str) -> int:
        """The timesteps at which any tower has this flux."""
        towers = (read_series(file, [flux])[flux] for file in self.timesteps.values())
        return sum(int(np.count_nonzero(~np.isnan(values))) for values in towers)

    def each_site(self, work: Callable[[str], T]) -> list[T]:
        return in_threads(work, self.sites)


def in_threads(work: Callable[[U], T], items: Iterable[U]) -> list[T]:
    """Reading, DuckDB and NumPy all release the interpreter."""
    with threadpool_limits(1), ThreadPoolExecutor(min(MOST_THREADS, pa.cpu_count())) as pool:
        return list(pool.map(work, items))
