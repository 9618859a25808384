"""Check a tower's forcing, repair its VPD, and derive what the file lacks."""

import numpy as np
from numpy.typing import NDArray

from lsm_duck.ingest.checks.towers import check_ranges
from lsm_duck.ingest.flags import MEASURED
from lsm_duck.ingest.series import Series, Values
from lsm_duck.ingest.subject import Subject


def complete_weather(met: Series, subject: Subject) -> None:
    values = met.values
    if {"RH", "Tair", "Qair", "Psurf"} <= values.keys():
        _repair_rh(values, subject)
    check_ranges(met, [name for name in values if not name.endswith(MEASURED)], subject)
    if "Wind" not in values and {"Wind_N", "Wind_E"} <= values.keys():
        speed = np.hypot(values["Wind_N"], values["Wind_E"])
        _derive(values, "Wind", speed, ("Wind_N", "Wind_E"), subject)
    if "Tair" not in values:
        return
    if {"VPD", "Qair", "Psurf"} <= values.keys() and not subject.settings.variable("VPD").units:
        _repair_vpd(met, subject)
    if not {"VPD", "RH", "Qair"} <= values.keys():
        _derive_humidity(values, subject)
    if {"Qair", "Psurf"} <= values.keys():
        _count_supersaturated(values, subject)


def _count_supersaturated(values: Values, subject: Subject) -> None:
    excess = _vapour(values["Qair"], values["Psurf"]) > 1.001 * _saturation(values["Tair"])
    if count := np.count_nonzero(excess):
        message = f"Qair is above saturation at {count:,} of {len(excess):,} steps."
        subject.note("info", f"{message} They stay, and the filter `physical` drops them.", "Qair")


def _saturation(tair: NDArray) -> NDArray:
    """Saturation vapour pressure in Pa."""
    celsius = tair.astype(np.float64) - 273.15
    # The formula has a pole at 30 K, which only a faulty reading comes near.
    celsius[celsius < -200] = np.nan
    return 610.94 * np.exp(17.625 * celsius / (celsius + 243.04))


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
    implied = _vapour(qair, psurf) / _saturation(tair)
    fractions = low[(rh > implied / 2) & (rh < implied * 2)]
    if len(fractions) > len(low) / 2:
        values["RH"] = values["RH"].copy()
        values["RH"][fractions] *= 100
        message = f"{len(fractions):,} values of RH are fractions, by Tair, Qair and Psurf"
        subject.note("info", f"{message}; turned into percentages.", "RH")


def _vpd_ratios(vpd: NDArray, tair: NDArray, qair: NDArray, psurf: NDArray) -> NDArray:
    implied = (_saturation(tair) - _vapour(qair, psurf)) / 100
    dry = implied > 3
    return vpd[dry] / implied[dry]


def _repair_vpd(met: Series, subject: Subject) -> None:
    """PLUMBER2's OzFlux files hold kPa under the label hPa. RH is too unreliable to tell."""
    columns = [met.values[name] for name in ("VPD", "Tair", "Qair", "Psurf")]
    ratios = _vpd_ratios(*map(_thinned, columns))
    # A sample settles it, unless the air is seldom dry.
    ratio = _median(ratios if len(ratios) > 500 else _vpd_ratios(*columns))
    if ratio is not None and 0.05 < ratio < 0.2:
        met.values["VPD"] = met.values["VPD"] * np.float32(10)
        message = f"VPD is {ratio:.2f} of what Tair, Qair and Psurf imply, so it is in kPa"
        subject.note("info", f"{message}; multiplied by 10.", "VPD")


def _derive_humidity(values: Values, subject: Subject) -> None:
    saturation = _saturation(values["Tair"])
    basis: tuple[str, ...]
    if {"Qair", "Psurf"} <= values.keys():
        basis, vapour = ("Tair", "Qair", "Psurf"), _vapour(values["Qair"], values["Psurf"])
    elif "VPD" in values:
        basis, vapour = ("Tair", "VPD"), saturation - 100.0 * values["VPD"]
    elif "RH" in values:
        basis, vapour = ("Tair", "RH"), saturation * values["RH"] / 100
    else:
        return
    _derive(values, "VPD", (saturation - vapour) / 100, basis, subject)
    _derive(values, "RH", 100 * vapour / saturation, basis, subject)
    if "Psurf" in values:
        qair = 0.622 * vapour / (values["Psurf"] - 0.378 * vapour)
        _derive(values, "Qair", qair, (*basis, "Psurf"), subject)


def _derive(
    values: Values, name: str, derived: NDArray, basis: tuple[str, ...], subject: Subject
) -> None:
    """A derived value counts as measured where all that it comes from was."""
    if name in values:
        return
    values[name] = derived.astype(np.float32)
    if flags := [values[part + MEASURED] for part in basis if part + MEASURED in values]:
        values[name + MEASURED] = np.minimum.reduce(flags)
    subject.note("info", f"{name} is derived from {', '.join(basis)}.", name)
