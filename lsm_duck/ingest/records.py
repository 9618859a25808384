"""What ingest hands to the rest of the product. NaN marks a missing value."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.findings import Finding
from lsm_duck.ingest.checks.evidence import Evidence, StampReading
from lsm_duck.ingest.checks.timing import cloud_signal
from lsm_duck.ingest.time.placing import Axis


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


@dataclass
class Run:
    """One model's output at one site, row-aligned with the tower."""

    # Only the fluxes that have a value somewhere.
    fluxes: dict[str, NDArray[np.float32]]
    # What the guards weigh over all of the model's sites.
    evidence: Evidence
    findings: list[Finding] = field(default_factory=list)
    # None if the run has no flux.
    timing: StampReading | None = None
