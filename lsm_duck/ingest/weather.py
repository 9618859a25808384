"""Check a tower's forcing, repair its VPD, and derive what the file lacks."""

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.air import saturation_pa
from lsm_duck.core.variables import DRIVERS
from lsm_duck.ingest.checks.placeholders import leave_out_fills
from lsm_duck.ingest.checks.towers import check_ranges
from lsm_duck.ingest.flags import MEASURED
from lsm_duck.ingest.series import Series, Values
from lsm_duck.ingest.subject import Subject

_HUMIDITIES = ("Qair", "VPD", "RH")
# What the vapour pressure can be had from, the most reliable first.
_HUMIDITY_BASES = (("Tair", "Qair", "Psurf"), ("Tair", "VPD"), ("Tair", "RH"))


def complete_weather(met: Series, subject: Subject) -> None:
    values = met.values
    if {"RH", "Tair", "Qair", "Psurf"} <= values.keys():
        _repair_rh(values, subject)
    check_ranges(met, [name for name in values if not name.endswith(MEASURED)], subject)
    leave_out_fills(values, subject, DRIVERS)
    if "Wind" not in values and {"Wind_N", "Wind_E"} <= values.keys():
        speed = np.hypot(values["Wind_N"], values["Wind_E"])
        _derive(values, "Wind", speed, ("Wind_N", "Wind_E"), subject)
    if "Tair" not in values:
        return
    if "VPD" in values and not subject.settings.variable("VPD").units:
        _repair_vpd(values, subject)
    _derive_humidity(values, subject)
    if {"Qair", "Psurf"} <= values.keys():
        _count_supersaturated(values, subject)


def _count_supersaturated(values: Values, subject: Subject) -> None:
    excess = _vapour(values["Qair"], values["Psurf"]) > 1.001 * saturation_pa(values["Tair"])
    if count := np.count_nonzero(excess):
        message = f"Qair is above saturation at {count:,} of {len(excess):,} steps."
        subject.note("info", f"{message} They stay, and the filter `physical` drops them.", "Qair")


def _vapour(qair: NDArray, psurf: NDArray) -> NDArray:
    qair = qair.astype(np.float64)
    return qair * psurf / (0.622 + 0.378 * qair)


def _median(values: NDArray) -> float | None:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if known.size else None


def _thinned(values: NDArray) -> NDArray:
    return values[:: 7 if len(values) > 5000 else 1]


def _repair_rh(values: Values, subject: Subject) -> None:
    """Some OzFlux files hold most of RH as a fraction under the label %, and the rest as %."""
    low = np.flatnonzero(values["RH"] <= 1.5)
    if len(low) < 0.01 * len(values["RH"]) or subject.settings.variable("RH").units:
        return
    rh, tair, qair, psurf = (values[name][low] for name in ("RH", "Tair", "Qair", "Psurf"))
    implied = _vapour(qair, psurf) / saturation_pa(tair)
    fractions = low[(rh > implied / 2) & (rh < implied * 2)]
    if len(fractions) > len(low) / 2:
        values["RH"] = values["RH"].copy()
        values["RH"][fractions] *= 100
        message = f"{len(fractions):,} values of RH are fractions, by Tair, Qair and Psurf"
        subject.note("info", f"{message}; turned into percentages.", "RH")


def _vapour_by(basis: tuple[str, ...], values: Values) -> NDArray:
    """Vapour pressure in Pa, from one of _HUMIDITY_BASES."""
    if "Qair" in basis:
        return _vapour(values["Qair"], values["Psurf"])
    saturation = saturation_pa(values["Tair"])
    return saturation - 100.0 * values["VPD"] if "VPD" in basis else saturation * values["RH"] / 100


def _vpd_ratios(basis: tuple[str, ...], values: Values) -> NDArray:
    implied = (saturation_pa(values["Tair"]) - _vapour_by(basis, values)) / 100
    dry = implied > 3
    return values["VPD"][dry] / implied[dry]


def _repair_vpd(values: Values, subject: Subject) -> None:
    """PLUMBER2's OzFlux files hold kPa under the label hPa. RH judges only where Qair cannot."""
    bases = (basis for basis in _HUMIDITY_BASES if "VPD" not in basis)
    if not (basis := next((basis for basis in bases if values.keys() >= {*basis}), None)):
        return
    ratios = _vpd_ratios(basis, {name: _thinned(values[name]) for name in ("VPD", *basis)})
    # A sample settles it, unless the air is seldom dry.
    ratio = _median(ratios if len(ratios) > 500 else _vpd_ratios(basis, values))
    if ratio is not None and 0.05 < ratio < 0.2:
        values["VPD"] = values["VPD"] * np.float32(10)
        names = f"{', '.join(basis[:-1])} and {basis[-1]}"
        message = f"VPD is {ratio:.2f} of what {names} imply, so it is in kPa"
        subject.note("info", f"{message}; multiplied by 10.", "VPD")


def _derive_humidity(values: Values, subject: Subject) -> None:
    """Each measure of humidity gives the others, where they are absent or have gaps."""
    for basis in [basis for basis in _HUMIDITY_BASES if values.keys() >= {*basis}]:
        if all(name in values and not np.isnan(values[name].sum()) for name in _HUMIDITIES):
            return
        saturation, vapour = saturation_pa(values["Tair"]), _vapour_by(basis, values)
        _derive(values, "VPD", (saturation - vapour) / 100, basis, subject)
        _derive(values, "RH", 100 * vapour / saturation, basis, subject)
        if "Psurf" in values:
            qair = 0.622 * vapour / (values["Psurf"] - 0.378 * vapour)
            _derive(values, "Qair", qair, tuple(dict.fromkeys((*basis, "Psurf"))), subject)


def _derive(
    values: Values, name: str, derived: NDArray, basis: tuple[str, ...], subject: Subject
) -> None:
    """Fill what a variable lacks. A derived value is measured where all that it comes from was."""
    own = values.get(name, np.full(len(derived), np.nan, np.float32))
    gaps = np.isnan(own) & ~np.isnan(derived)
    if not gaps.any():
        return
    values[name] = np.where(gaps, derived.astype(np.float32), own)
    flags = [values[part + MEASURED] for part in basis if part + MEASURED in values]
    if flags or name + MEASURED in values:
        measured = np.minimum.reduce(flags or [np.ones_like(own)])
        values[name + MEASURED] = np.where(gaps, measured, values.get(name + MEASURED, 1))
    where = "" if np.isnan(own).all() else f" at {np.count_nonzero(gaps):,} steps that lack it"
    subject.note("info", f"{name} is derived from {', '.join(basis)}{where}.", name)
