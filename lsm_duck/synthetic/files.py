"""NetCDF files laid out as PLUMBER2's are."""

from collections.abc import Mapping
from pathlib import Path

import netCDF4
import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import UNITS


def write_netcdf(
    path: Path, columns: Mapping[str, NDArray], facts: Mapping[str, float | str] | None = None
) -> None:
    """Half-hourly from the start of 2010, and marked as synthetic. NaN becomes the fill value."""
    path.parent.mkdir(parents=True, exist_ok=True)
    steps = len(next(iter(columns.values())))
    with netCDF4.Dataset(path, "w") as file:
        file.source = "synthetic"
        for name, size in {"time": steps, "y": 1, "x": 1}.items():
            file.createDimension(name, size)
        time = file.createVariable("time", "f8", ("time",))
        time.units = "seconds since 2010-01-01 00:00:00"
        time[:] = 1800.0 * np.arange(steps)
        for name, values in columns.items():
            variable = file.createVariable(name, "f4", ("time", "y", "x"), fill_value=-9999.0)
            variable.units = UNITS.get(name, "1")
            variable[:] = np.ma.masked_invalid(values).reshape(-1, 1, 1)
        for name, fact in (facts or {}).items():
            if isinstance(fact, str):
                file.createDimension(f"{name}_length", len(fact))
                text = file.createVariable(name, "S1", (f"{name}_length",))
                text[:] = np.array(list(fact), "S1")
            else:
                file.createVariable(name, "f4", ("y", "x"))[:] = fact
