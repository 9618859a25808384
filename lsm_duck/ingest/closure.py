"""Close the energy balance of a tower's heat fluxes."""

import numpy as np

from lsm_duck.catalog.spec import Closure
from lsm_duck.core.variables import HEAT
from lsm_duck.ingest.series import Values
from lsm_duck.ingest.subject import Subject

NEEDS = {"none": (), "plumber2": ("Qle_cor", "Qh_cor"), "site": ("Rnet",)}


def close_balance(values: Values, closure: Closure, subject: Subject) -> None:
    """Replace Qle and Qh, or remove both where they cannot be corrected."""
    if closure == "none":
        return
    needed = (*HEAT, *NEEDS[closure])
    lacking = [name for name in needed if name not in values or np.isnan(values[name]).all()]
    if lacking:
        _leave_out(values, f"the file has no {' or '.join(lacking)}", subject)
    elif closure == "plumber2":
        for flux in HEAT:
            values[flux] = np.where(np.isnan(values[flux]), np.nan, values[f"{flux}_cor"])
    else:
        _scale_to_radiation(values, subject)


def _scale_to_radiation(values: Values, subject: Subject) -> None:
    heat, net = values["Qle"].astype(np.float64) + values["Qh"], values["Rnet"].astype(np.float64)
    complete = ~np.isnan(heat + net)
    total_heat, total_net = heat[complete].sum(), net[complete].sum()
    if total_heat <= 0 or total_net <= 0:
        _leave_out(values, "Qle + Qh and Rnet do not both have a positive total", subject)
        return
    ratio = total_heat / total_net
    for flux in HEAT:
        values[flux] = (values[flux].astype(np.float64) / ratio).astype(np.float32)
    subject.note("info", f"Qle and Qh are divided by the site's closure ratio, {ratio:.3f}.")


def _leave_out(values: Values, cause: str, subject: Subject) -> None:
    for flux in HEAT:
        values.pop(flux, None)
        message = f"Left out for {flux}: the energy balance cannot be closed, as {cause}."
        subject.note("warning", message, flux, "closure", 1)
