"""A tower as ingest hands it on, and its time axis. NaN marks a missing value."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.findings import Finding
from lsm_duck.ingest.clouds import cloud_signal


@dataclass(frozen=True)
class Axis:
    """Steps that start at `start + i * step`, in seconds of local standard time since 1970."""

    start: int
    step: int
    length: int

    @property
    def end(self) -> int:
        return self.start + self.length * self.step

    def times(self) -> NDArray[np.datetime64]:
        return np.arange(self.start * 1000, self.end * 1000, self.step * 1000).view("M8[ms]")


@dataclass
class Tower:
    """One site's observations, on a regular axis without holes."""

    site: str
    # datetime64[ms]: the start of each step, in local standard time.
    time: NDArray[np.datetime64]
    # The forcing and the fluxes, in our units.
    values: dict[str, NDArray[np.float32]]
    measured: dict[str, NDArray[np.bool_]]
    # JSON-safe: latitude, longitude, igbp, canopy_height, step_seconds, source, licence,
    # and whatever else `read_run` needs to know about the tower.
    info: dict[str, Any]
    findings: list[Finding] = field(default_factory=list)

    @cached_property
    def axis(self) -> Axis:
        start = int(self.time[0].astype("datetime64[s]").astype(np.int64))
        return Axis(start, self.info["step_seconds"], len(self.time))

    @cached_property
    def clouds(self) -> NDArray[np.float32]:
        return cloud_signal(self.values["SWdown"], self.axis.step)
