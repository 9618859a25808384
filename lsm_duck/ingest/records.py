"""What ingest hands to the rest of the product. NaN marks a missing value."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.findings import Finding


@dataclass
class Tower:
    """One site's observations, on a regular axis without holes."""

    site: str
    # datetime64[ms]: the start of each step, in local standard time.
    time: NDArray[np.datetime64]
    # Every name in FORCING and FLUXES, in our units.
    values: dict[str, NDArray[np.float32]]
    measured: dict[str, NDArray[np.bool_]]
    # JSON-safe: latitude, longitude, igbp, canopy_height, step_seconds, source, licence,
    # and whatever else `read_run` needs to know about the tower.
    info: dict[str, Any]
    findings: list[Finding] = field(default_factory=list)


@dataclass
class Run:
    """One model's output at one site, row-aligned with the tower."""

    # Only the fluxes that have a value somewhere.
    fluxes: dict[str, NDArray[np.float32]]
    # JSON-safe and small: what the guards weigh over all of the model's sites.
    evidence: dict[str, Any]
    findings: list[Finding] = field(default_factory=list)
