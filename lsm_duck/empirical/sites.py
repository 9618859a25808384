"""The towers as training sees them, and which of them are held out together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.ingest.checks.twins import identical_sites
from lsm_duck.lake.series import read_series, write_simulation
from lsm_duck.lake.tables.definition import Contents

# By name, one site's series.
Columns = dict[str, NDArray]

# From this number on, no single site matters much to a fit.
MANY_SITES = 40
# Trees and the LSTM learn nothing from fewer training rows.
MIN_ROWS = 50


class SiteFile(NamedTuple):
    """A site's observations Parquet, and its row of `sites` with its `fingerprint`."""

    path: Path
    rows: int
    info: dict[str, Any]

    @property
    def step(self) -> int:
        return int(self.info["step_seconds"])


Sites = Mapping[str, SiteFile]


@dataclass(frozen=True)
class Setup:
    """What every job of a training run is told."""

    fluxes: tuple[str, ...]
    measured_forcing: bool
    seed: int
    # An existing folder of this model's own, which all workers see.
    scratch: Path

    def random(self, *labels: str) -> np.random.Generator:
        """A stream of its own for each label, so that no draw depends on an earlier one."""
        return np.random.default_rng([self.seed % 2**32, *"/".join(labels).encode()])

    def library_seed(self, *labels: str) -> int:
        return int(self.random(*labels).integers(2**31))

    def file(self, site: str, suffix: str) -> Path:
        return self.scratch / f"{site.encode().hex()}.{suffix}"

    def targets(self, file: SiteFile, inputs: Iterable[str]) -> NDArray:
        """Flux by timestep, NaN wherever the value may not be trained on."""
        forcing = [f"{name}_measured" for name in inputs] if self.measured_forcing else []
        flags = [f"{flux}_measured" for flux in self.fluxes]
        series = read_series(file.path, [*self.fluxes, *flags, *forcing])
        usable = np.logical_and.reduce([series[flag] for flag in forcing])
        return np.stack(
            [np.where(series[f"{f}_measured"] & usable, series[f], np.nan) for f in self.fluxes]
        )


def twin_groups(sites: Sites) -> list[dict[str, SiteFile]]:
    """Sites that share fluxes together and every other alone, in the order of their names."""
    copies = identical_sites({site: file.info for site, file in sites.items()})
    first = {site: group[0] for group in copies for site in group}
    groups: dict[str, dict[str, SiteFile]] = {}
    for site in sorted(sites):
        groups.setdefault(first.get(site, site), {})[site] = sites[site]
    return list(groups.values())


def folds(sites: Sites, count: int) -> list[dict[str, SiteFile]]:
    """Deal the sites out in turn. Names begin with the country, so each fold spans the regions."""
    groups = twin_groups(sites)
    return [
        {site: file for group in groups[first::count] for site, file in group.items()}
        for first in range(min(count, len(groups)))
    ]


def write_predictions(
    predictions: Iterable[tuple[str, Columns]],
    sites: Sites,
    outputs: Mapping[str, Path],
    setup: Setup,
) -> dict[str, list[str]]:
    """Return the fluxes written for each site. A site without a single value gets no file."""
    written = {}
    for site, fluxes in predictions:
        if names := [flux for flux, values in fluxes.items() if not np.isnan(values).all()]:
            time = read_series(sites[site].path, ["time"])["time"]
            write_simulation(outputs[site], time, fluxes, Contents(setup.fluxes))
            written[site] = names
    return written
