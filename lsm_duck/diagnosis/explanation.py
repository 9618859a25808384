"""`explain`: the weather that holds a model's excess error over the best models."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lsm_duck.core.errors import UserError
from lsm_duck.core.text import printable
from lsm_duck.core.variables import UNITS
from lsm_duck.diagnosis.contest import Contest
from lsm_duck.diagnosis.results import Explanation, FluxExplanation
from lsm_duck.diagnosis.sources import Sources, chosen_fluxes, chosen_model
from lsm_duck.diagnosis.survey import WORSE, Survey
from lsm_duck.lake.reader import Lake, find_lake


def explain(
    model: str,
    lake: str | Path | None = None,
    catalog: str | Path = "data_catalog.yaml",
    flux: str | Iterable[str] | None = None,
) -> Explanation:
    """Name the conditions in which `model` loses, for `flux` or for every flux that it has."""
    fluxes, opened = chosen_fluxes(flux), Lake(find_lake(lake, catalog))
    model, best = chosen_model(opened, model), opened.roles["best"]
    if not best:
        raise UserError(
            f"{opened.folder} has no best models to judge against. Name some under `best` in the "
            "catalog and build again, or judge against another model with `lsm-duck compare`."
        )
    if model in best:
        raise UserError(
            f"`{printable(model)}` is one of the best models, so it never loses to them. "
            "Set it against another model with `lsm-duck compare`."
        )
    survey = Survey(Contest(Sources(opened, [model, *best]), model, best, fluxes), versions=False)
    if not survey.samples:
        raise UserError(
            f"There is no timestep of {' or '.join(fluxes)} at which a tower, "
            f"`{printable(model)}` and every best model have a value."
        )
    explained = {flux: _explain_flux(survey, flux) for flux in survey.samples}
    return Explanation(
        model, tuple(best), explained, tuple(f for f in fluxes if f not in explained)
    )


def _explain_flux(survey: Survey, flux: str) -> FluxExplanation:
    overall, conditions = survey.overall(flux), survey.conditions(flux, WORSE)
    verdict = "conditions" if conditions else overall.standing
    if verdict == "worse" and _worse_everywhere(survey, flux):
        verdict = "worse everywhere"
    elsewhere = survey.elsewhere(flux) if conditions else None
    coverage = 100 * overall.n / survey.sources.observed(flux)
    return FluxExplanation(flux, UNITS[flux], verdict, coverage, overall, conditions, elsewhere)


def _worse_everywhere(survey: Survey, flux: str) -> bool:
    """At the low, middle and high values of every driver."""
    sample = survey.samples[flux]
    thirds = (
        3 * bins.astype(np.intp) // thresholds.bins
        for bins, thresholds in zip(sample.bins, survey.thresholds, strict=True)
    )
    return all((np.bincount(third, sample.own - sample.rival) >= 0).all() for third in thirds)
