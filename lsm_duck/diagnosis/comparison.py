"""`compare`: what changed from a baseline, A, to a candidate, B."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from lsm_duck.core.errors import UserError
from lsm_duck.core.text import printable
from lsm_duck.core.variables import UNITS
from lsm_duck.diagnosis.changes import Changes
from lsm_duck.diagnosis.contest import Contest
from lsm_duck.diagnosis.regressions import failures, site_records, worsenings
from lsm_duck.diagnosis.results import Comparison, FluxComparison, Group
from lsm_duck.diagnosis.sources import Sources, chosen_fluxes, chosen_model
from lsm_duck.diagnosis.survey import BETTER, WORSE, Survey
from lsm_duck.lake.reader import Lake, find_lake


def compare(
    a: str,
    b: str,
    lake: str | Path | None = None,
    catalog: str | Path = "data_catalog.yaml",
    flux: str | Iterable[str] | None = None,
) -> Comparison:
    """Every change is `b`, the candidate, minus `a`, the baseline, on their common timesteps."""
    fluxes, opened = chosen_fluxes(flux), Lake(find_lake(lake, catalog))
    a, b = chosen_model(opened, a), chosen_model(opened, b)
    sources = Sources(opened, [a, b])
    survey = Survey(Contest(sources, b, [a], fluxes), versions=True)
    if not survey.samples:
        raise UserError(
            f"There is no timestep of {' or '.join(fluxes)} at which a tower, "
            f"`{printable(a)}` and `{printable(b)}` all have a value."
        )
    changes = Changes(sources, a, b, {flux: survey.sites(flux) for flux in survey.samples})
    compared = {flux: _compare_flux(survey, changes, flux) for flux in survey.samples}
    skipped = tuple(flux for flux in fluxes if flux not in compared)
    lost = tuple(
        flux
        for flux in skipped
        if any(record.only_a for record in site_records(sources, a, b, flux).values())
    )
    regression = bool(lost) or any(each.regressions for each in compared.values())
    return Comparison(a, b, regression, compared, skipped, lost)


def _compare_flux(survey: Survey, changes: Changes, flux: str) -> FluxComparison:
    def group(name: str, sites: Sequence[str]) -> Group:
        return Group(name, survey.overall(flux, sites), *changes.of(flux, sites))

    sources, sites = survey.sources, survey.sites(flux)
    by_type = defaultdict(list)
    for site in sites:
        by_type[sources.igbp[site] or "unknown"].append(site)
    whole, worse = group("all", sites), survey.conditions(flux, WORSE)
    each_site = tuple(group(site, [site]) for site in sites)
    records = site_records(sources, changes.a, changes.b, flux)
    reasons = *failures(records), *worsenings(whole, each_site, records, worse, len(survey.samples))
    return FluxComparison(
        flux=flux,
        unit=UNITS[flux],
        regressions=reasons,
        only_a=sum(record.only_a for record in records.values()),
        only_b=sum(record.only_b for record in records.values()),
        coverage_pct=100 * whole.figures.n / sources.observed(flux),
        overall=whole.figures,
        inmv=whole.inmv,
        metrics=whole.metrics,
        sites=each_site,
        vegetation=tuple(group(*each) for each in sorted(by_type.items())),
        worse=worse,
        better=survey.conditions(flux, BETTER),
    )
