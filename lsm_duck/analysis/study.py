"""What the analysis is given: the sites' files, the settings, and what is asked of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from lsm_duck.analysis.selections import FEW_SITES, UNFILTERED, Selection
from lsm_duck.catalog.spec import MEAN_MODEL, Analysis
from lsm_duck.lake.manifest import contents_of, grid_of
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.templates import Grid

# A job holds about this many timesteps, of about this many models times fluxes, so that memory
# grows with neither the sites nor the models.
JOB_ROWS = 400_000
JOB_COLUMNS = 36


class ModelFlux(NamedTuple):
    model: str
    flux: str

    def column(self, what: str) -> str:
        """As the SQL's macro `column` names it, such as CABLE_Qle_lost."""
        return f"{self.model}_{self.flux}_{what}"


class TimestepsNote(TypedDict):
    # By flux, how many timesteps there are to score, if any.
    scored: dict[str, int]
    # By driver, how many values lie beyond its bins.
    clamped: dict[str, int]


class FilterCounts(TypedDict):
    """By user's filter, the timesteps at which its condition is true, and those where false."""

    true: dict[str, int]
    false: dict[str, int]


@dataclass(frozen=True)
class Site:
    """One site's files. Their rows are the same timesteps, in the same order."""

    name: str
    # Its place in the order of names, so that resamples do not depend on the order of the work.
    number: int
    rows: int
    observations: Path
    timesteps: Path
    simulations: Mapping[str, Path]
    # Where both the tower and the model have values.
    scored: frozenset[ModelFlux]


@dataclass(frozen=True)
class Settings:
    analysis: Analysis
    grid: Grid
    # Evaluated, benchmarks, best and empirical: the models that could be had for each.
    roles: Mapping[str, list[str]]
    filters: Sequence[Selection] = ()

    @classmethod
    def of_lake(cls, provenance: dict[str, Any], roles: Mapping[str, list[str]]) -> "Settings":
        """Those that a lake was built with, but for its filters."""
        recorded = provenance["analysis"]
        kept = {key: recorded[key] for key in ("timesteps", "as_published", "seed", "resamples")}
        analysis = Analysis(fluxes=contents_of(provenance).fluxes, **kept)
        return cls(analysis, grid_of(provenance), roles)


class Request(NamedTuple):
    """One result for one model and flux, pooled over the sites, and the files to write it to.

    Only cell counts have several files, one for each part. A model's fluxes share those.
    """

    # summaries, week_draws, cell_counts, fingerprint or pixel_intervals.
    kind: str
    subject: ModelFlux
    files: tuple[Path, ...]
    selection: Selection = UNFILTERED


@dataclass(frozen=True)
class Study:
    settings: Settings
    sites: Sequence[Site]

    def resamples_weeks(self, subject: ModelFlux) -> bool:
        return sum(subject in site.scored for site in self.sites) < FEW_SITES

    def can_give(self, request: Request) -> bool:
        """Not where a model lacks the flux, or the roles that it rests on could not be trained."""
        roles, selection = self.settings.roles, request.selection
        if request.subject.model == MEAN_MODEL:
            return True
        if not any(request.subject in site.scored for site in self.sites):
            return False
        if request.kind == "week_draws":
            return bool(roles["benchmarks"]) and self.resamples_weeks(request.subject)
        if request.kind != "summaries":
            return bool(roles["best"])
        lacks_best = selection.threshold and not roles["best"]
        return not (lacks_best or (selection.control and not roles["benchmarks"]))


def lake_sites(lake: Lake, sites: Iterable[str], models: Iterable[str]) -> list[Site]:
    """Some sites of a finished lake, in order, with the files of some models."""
    names, found = sorted(sites), []
    towers, timesteps = (lake.site_files(table, names) for table in ("observations", "timesteps"))
    runs = {model: lake.site_files("simulations", names, model) for model in models}
    for number, name in enumerate(names):
        simulations = {model: files[name] for model, files in runs.items() if name in files}
        observed = read_table(timesteps[name], lake.fluxes)
        scored = frozenset(
            ModelFlux(model, flux)
            for model, file in simulations.items()
            for simulated in [read_table(file, lake.fluxes)]
            for flux in lake.fluxes
            if max(observed[flux].null_count, simulated[flux].null_count) < len(observed)
        )
        files = towers[name], timesteps[name], simulations
        found.append(Site(name, number, len(observed), *files, scored))
    return found
