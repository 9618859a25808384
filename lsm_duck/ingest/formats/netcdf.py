"""One NetCDF file: its time axis, its variables as single series, and what it says of itself."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Some file systems have no locks, and a reader needs none. HDF5 looks at this as it is loaded.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

import netCDF4
import numpy as np
from numpy.typing import NDArray

from lsm_duck.ingest.dialects import PLACE_NAMES, TIME_NAMES
from lsm_duck.ingest.formats import clock, tiles
from lsm_duck.ingest.formats.classic import promised_bytes
from lsm_duck.ingest.formats.lookup import NameLookup
from lsm_duck.ingest.formats.numbers import declared_fills, decode, packing
from lsm_duck.ingest.known_models import recognise
from lsm_duck.ingest.subject import Subject

MAX_VALUES = 100_000_000


def open_dataset(path: Path) -> netCDF4.Dataset:
    """Raises OSError unless the file is whole."""
    dataset = netCDF4.Dataset(path.absolute())
    try:
        if dataset.disk_format == "NETCDF3":
            size, promised = path.stat().st_size, promised_bytes(path)
            if size < promised:
                raise OSError(f"it has {size:,} of its {promised:,} bytes")
    except OSError:
        dataset.close()
        raise
    dataset.set_auto_maskandscale(False)
    return dataset


@contextmanager
def open_netcdf(path: Path, subject: Subject) -> Iterator["NetcdfFile"]:
    try:
        with open_dataset(path) as dataset:
            yield NetcdfFile(path, dataset, subject, dataset.__dict__)
    except (OSError, RuntimeError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise subject.refusal(
            path,
            f"cannot be read ({cause}). It is truncated, damaged or not NetCDF: copy or download "
            "it again. A table needs a name that ends in .csv or .parquet.",
        ) from error


class NetcdfFile:
    is_table = False

    def __init__(
        self, path: Path, dataset: Any, subject: Subject, stated: Mapping[str, Any]
    ) -> None:
        """`dataset` is netCDF4's, or looks like it. `stated` holds its global attributes."""
        self.path, self.dataset, self.subject = path, dataset, subject
        self.variables = dataset.variables
        self.names = NameLookup(self.variables)
        self._stated = stated
        self.model = recognise(stated, self.variables)
        # ALMA's name for counting every flux as positive downward.
        downward = str(stated.get("SurfSgn_convention")).lower() == "mathematical"
        self._defaults = {"positive": "down"} if downward else {}
        self._attributes: dict[str, dict[str, Any]] = {}
        self._time_dimension = ""
        # By variable of which one layer alone is to be read: the dimension, and the index.
        self.layers: dict[str, tuple[str, int]] = {}

    def own_name(self, variable: str) -> str | None:
        return self.model.names.get(variable) if self.model else None

    def attributes(self, name: str) -> dict[str, Any]:
        if name not in self._attributes:
            corrections = self.model.corrections.get(name, {}) if self.model else {}
            variable = self.variables[name]
            own = {key: variable.getncattr(key) for key in variable.ncattrs()}
            self._attributes[name] = {**self._defaults, **own, **corrections}
        return self._attributes[name]

    def stamps(self, example: str) -> clock.Stamps:
        """The time axis of the variable `example`. Call it before `series`."""
        name = self._time_name(example)
        variable, attributes = self.variables[name], self.attributes(name)
        along = (d for d in variable.dimensions if d in self.variables[example].dimensions)
        self._time_dimension = max(along, key=lambda d: len(self.dataset.dimensions[d]))
        if len(self.dataset.dimensions[self._time_dimension]) > clock.MAX_STEPS:
            raise self.subject.refusal(self.path, f"has over {clock.MAX_STEPS:,} steps, the limit.")
        stored = self._stored(name)
        if stored.dtype.kind in "SUO":
            from lsm_duck.ingest.formats.dates import from_texts

            texts = netCDF4.chartostring(stored) if stored.dtype == "S1" else stored
            return from_texts(texts.tolist(), self.path, self.subject)
        numbers = _without_padding(stored.ravel(), attributes)
        units, calendar = (str(attributes.get(key, "")) for key in ("units", "calendar"))
        if "tstep_sec" in attributes:
            units = re.sub(r"^ *timesteps", f"{attributes['tstep_sec']} seconds", units)
        stamps = clock.from_numbers(numbers, units, calendar, self.path, self.subject)
        if str(attributes.get("coordinate")).upper() == "GMT":
            stamps.zone = 0
        usual = (attributes.get("bounds"), f"{name}_bnds", f"{name}_bounds")
        if bounds := next((b for b in map(str, usual) if b in self.variables), None):
            self._apply_bounds(stamps, numbers, bounds)
        return stamps

    def series(self, name: str, summable: bool = True) -> NDArray:
        """One value a stamp, with tiles combined."""
        if not self.is_timed(name):
            if self.variables[name].size == 1 and not self.subject.is_model:
                steps = len(self.dataset.dimensions[self._time_dimension])
                return np.full(steps, self._numbers(name).item())
            problem = f"`{name}` is not on the time axis. Name another, or `none`, in the catalog."
            raise self.subject.refusal(self.path, problem)
        others = self.dimensions(name)
        if not others:
            return self._numbers(name).ravel()
        return tiles.combine(self, name, others, summable)

    def is_timed(self, name: str) -> bool:
        return self._time_dimension in self.variables[name].dimensions

    def dimensions(self, name: str) -> dict[str, int]:
        """Those beside time that hold more than one value."""
        variable = self.variables[name]
        sizes = zip(variable.dimensions, variable.shape, strict=True)
        settled = self._time_dimension, self.layers.get(name, ("", 0))[0]
        return {d: size for d, size in sizes if size != 1 and d not in settled}

    def by_tile(self, name: str, dimension: str) -> NDArray:
        """A variable as (time, tile); one without a time axis has a single row."""
        variable = self.variables[name]
        values = np.moveaxis(self._numbers(name), variable.dimensions.index(dimension), -1)
        return values.reshape(-1, values.shape[-1]).astype(np.float64)

    def facts(self) -> dict[str, Any]:
        """The global attributes, and the place under the keys of PLACE_NAMES and `igbp`."""
        facts = {key: str(value) for key, value in self._stated.items()}
        place: dict[str, Any] = dict.fromkeys((*PLACE_NAMES, "igbp"))
        for key, aliases in PLACE_NAMES.items():
            name = next(filter(None, map(self.names.find, aliases)), None)
            if name and self.variables[name].size == 1 and self._stored(name).dtype.kind in "fiu":
                value = self._numbers(name).item()
                place[key] = round(value, 5) if np.isfinite(value) else None
        if name := self.names.find("IGBP_veg_short"):
            stored = np.asarray(self._stored(name))
            text = stored.tobytes().decode("latin-1") if stored.dtype.kind == "S" else str(stored)
            place["igbp"] = "".join(re.findall("[A-Za-z]", text)) or None
        return facts | place

    def _stored(self, name: str) -> NDArray:
        variable = self.variables[name]
        if variable.size > MAX_VALUES:
            problem = f"`{name}` has {variable.size:,} values; the limit is {MAX_VALUES:,}."
            raise self.subject.refusal(self.path, problem)
        if name in self.layers:
            layers, index = self.layers[name]
            one = (
                slice(index, index + 1) if d == layers else slice(None) for d in variable.dimensions
            )
            stored = np.asarray(variable[tuple(one)])
        else:
            stored = np.asarray(variable[...])
        return stored if stored.dtype.isnative else stored.astype(stored.dtype.newbyteorder())

    def _numbers(self, name: str) -> NDArray:
        stored = self._stored(name)
        if stored.dtype.kind not in "fiu":
            raise self.subject.refusal(self.path, f"`{name}` does not hold numbers.")
        return decode(np.atleast_1d(stored), self.attributes(name), name, self.subject)

    def _time_name(self, example: str) -> str:
        dimensions = set(self.variables[example].dimensions)
        chosen = self.subject.settings.time.variable
        named = [self.names.find(name) for name in ([chosen] if chosen else TIME_NAMES)]
        fallback = None
        for name in (*filter(None, named), *(() if chosen else self.variables)):
            variable = self.variables[name]
            is_text = variable.dtype in (str, "S1")
            spread = sum(size != 1 for size in variable.shape) - (variable.dtype == "S1")
            if spread <= 1 and dimensions.intersection(variable.dimensions):
                if clock.parse_units(str(self.attributes(name).get("units"))):
                    return name
                if name in named and (is_text or not fallback):
                    fallback = name
        if fallback:
            return fallback
        raise self.subject.refusal(
            self.path,
            f"no time variable was found for `{example}`. Name it, from: {self.names}.",
            {"time": {"variable": "NAME"}},
        )

    def _apply_bounds(self, stamps: clock.Stamps, numbers: NDArray, name: str) -> None:
        """Say where in its bounds a stamp lies, and drop a step zero that has no length."""
        variable = self.variables[name]
        if sorted(variable.shape) != sorted((len(numbers), 2)):
            return
        bounds = self._stored(name).astype(np.float64)
        lower, upper = bounds.T if variable.dimensions[0] == self._time_dimension else bounds
        whole = (upper > lower) & ~np.isnan(numbers)
        if whole.any():
            position = np.mean((numbers[whole] - lower[whole]) / (upper - lower)[whole])
            for share, stamp in ((0, "start"), (0.5, "middle"), (1, "end")):
                if abs(position - share) < 0.1:
                    stamps.stamp = stamp  # type: ignore[assignment]
            stamps.seconds[upper == lower] = np.nan


def _without_padding(stored: NDArray, attributes: dict[str, Any]) -> NDArray:
    """Times, with NaN where the axis is padded with fill values."""
    if not stored.size:
        return stored
    low, high = stored.min(), stored.max()
    fills = declared_fills(attributes, stored.dtype)
    # An undeclared fill value shows itself by ending the axis below where it began.
    if stored[-1] < min(stored[0], 0) and stored[-1] in (-9999, -999):
        fills.append(stored[-1])
    numbers = stored
    if not -1e19 < low <= high < 1e19 or any(low <= fill <= high for fill in fills):
        numbers = np.where(np.isin(stored, fills) | (np.abs(stored) >= 1e19), np.nan, stored)
    scale, offset = packing(attributes)
    return numbers if (scale, offset) == (1, 0) else numbers.astype(np.float64) * scale + offset
