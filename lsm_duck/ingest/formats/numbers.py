"""Stored numbers to real ones: fill values become NaN, and packed integers are unpacked."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.ingest.dialects import FILL_VALUES
from lsm_duck.ingest.subject import Subject

# Infinite and larger values are held here: they count against a model, and sums stay finite.
LARGEST = 1e30
_NETCDF_DEFAULTS = {"i2": -32767, "u2": 65535, "i4": -2147483647, "i8": -9223372036854775806}
# Nearly every series lies within these, and then needs no search for the usual fill values.
_LOW, _HIGH = max(x for x in FILL_VALUES if x < 0), min(x for x in FILL_VALUES if x > 0)


def declared_fills(attributes: Mapping[str, Any], dtype: np.dtype) -> list[float]:
    fills: list[float] = []
    for key in ("_FillValue", "missing_value"):
        # Some files give the value as text, and some of that text is no number.
        with suppress(ValueError):
            fills += np.asarray(attributes.get(key, ()), np.float64).ravel().tolist()
    if "_FillValue" not in attributes and dtype.str[1:] in _NETCDF_DEFAULTS:
        packed = "scale_factor" in attributes
        # Packing may use the whole range of a short, its default fill value included.
        fills += [] if packed and dtype.itemsize == 2 else [_NETCDF_DEFAULTS[dtype.str[1:]]]
    return fills


def packing(attributes: Mapping[str, Any]) -> tuple[float, float]:
    """The factor and offset of packed values."""
    try:
        return float(attributes.get("scale_factor", 1)), float(attributes.get("add_offset", 0))
    except (TypeError, ValueError) as error:
        raise OSError("a scale_factor or add_offset is not a number") from error


def decode(stored: NDArray, attributes: Mapping[str, Any], name: str, subject: Subject) -> NDArray:
    """Floats that need no repair come back as they are. `valid_range` is ignored on purpose:
    a wild value counts against a model."""
    fills = [*declared_fills(attributes, stored.dtype), *subject.settings.fill]
    low, high = (float(stored.min()), float(stored.max())) if stored.size else (0, 0)
    scale, offset = packing(attributes)
    packed = scale != 1 or offset != 0
    usual = low > _LOW and high < _HIGH / 2
    if usual and not packed and stored.dtype.kind == "f":
        margin = 1e-6 * max(-low, high)
        if not any(low - margin <= fill <= high + margin for fill in fills):
            return stored
    missing = _equal_to_any(stored, fills)
    if str(attributes.get("_Unsigned")).lower() == "true" and stored.dtype.kind == "i":
        stored = stored.view(stored.dtype.str.replace("i", "u"))
    values = stored if stored.dtype.kind == "f" and not packed else stored.astype(np.float64)
    values = np.where(missing, np.nan, values)
    suspects = (values <= _LOW) | (values >= _HIGH / 2)
    if stored.dtype.kind == "f" or not packed:
        _blank_undeclared(values, suspects, name, subject)
    return (values * scale + offset if packed else values).clip(-LARGEST, LARGEST)


def _equal_to_any(stored: NDArray, fills: list[float] | tuple[float, ...]) -> NDArray[np.bool_]:
    found = np.zeros(stored.shape, bool)
    for fill in fills:
        found |= stored == fill
        # A fill value is often written in single precision and declared in double, or the reverse.
        if stored.dtype == np.float64 and 1e7 < abs(fill) < 1e300:
            found |= np.abs(stored - fill) < 1e-6 * abs(fill)
    return found


def _blank_undeclared(values: NDArray, suspects: NDArray, name: str, subject: Subject) -> None:
    odd = values[suspects]
    # Once they are held at LARGEST, these could not be told from infinity.
    huge, counts = np.unique(
        odd[np.isfinite(odd) & (np.abs(odd) > LARGEST / 2)], return_counts=True
    )
    is_fill = _equal_to_any(odd, [*FILL_VALUES, *huge[counts > 1][:10]])
    if is_fill.any():
        seen = ", ".join(sorted({f"{value:g}" for value in np.unique(odd[is_fill])}))
        # A step zero is no surprise, and a variable without any value has a warning of its own.
        within = 0 < np.count_nonzero(is_fill) - suspects.flat[0] < values.size - 1
        message = f"`{name}` holds {seen}, undeclared; taken as missing."
        subject.note(
            "warning" if within else "info", message, None, "fill", int(is_fill.sum()) / values.size
        )
        values[suspects] = np.where(is_fill, np.nan, odd)
