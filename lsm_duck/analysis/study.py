"""What the analysis is given: the sites' files, the settings, and what is asked of it."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from lsm_duck.analysis.selections import FEW_SITES, UNFILTERED, Selection, lacked
from lsm_duck.catalog.spec import MEAN_MODEL, Analysis
from lsm_duck.core.variables import DERIVED
from lsm_duck.lake.manifest import contents_of, grid_of
from lsm_duck.lake.tables.definition import Contents, state_names
from lsm_duck.lake.tables.inputs import Place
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

    def under(self, control: str) -> "ModelFlux":
        """What names the columns of a control, such as CABLE_Qle_shuffled_lost."""
        return self._replace(flux=f"{self.flux}_{control}") if control else self


class DerivedNote(TypedDict):
    # By driver that has a value, its least and greatest.
    ranges: dict[str, list[float]]


class TimestepsNote(TypedDict):
    # By flux, how many timesteps there are to score, if any.
    scored: dict[str, int]
    # By driver, how many values lie beyond its bins.
    clamped: dict[str, int]


class FilterCounts(TypedDict):
    """By user's filter, the timesteps at which its condition is true, and those where false."""

    true: dict[str, int]
    false: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class SiteColumns:
    """One site's files. Their rows are the same timesteps, in the same order."""

    name: str
    rows: int
    place: Place
    observations: Path
    # Of the models that have states here.
    states: Mapping[str, Path]


@dataclass(frozen=True, kw_only=True)
class Site(SiteColumns):
    # Its place in the order of names, so that resamples do not depend on the order of the work.
    number: int
    timesteps: Path
    simulations: Mapping[str, Path]


def in_blocks(sites: Sequence[Site], rows: int) -> list[list[Site]]:
    """The sites, in jobs of about `rows` timesteps."""
    blocks: list[list[Site]] = []
    room = 0
    for site in sites:
        if site.rows > room:
            blocks.append([])
            room = rows
        blocks[-1].append(site)
        room -= site.rows
    return blocks


@dataclass(frozen=True)
class Settings:
    analysis: Analysis
    grid: Grid
    # Evaluated, benchmarks, best and empirical: the models that could be had for each.
    roles: Mapping[str, list[str]]
    filters: Sequence[Selection] = ()
    derived: tuple[str, ...] = tuple(DERIVED)
    # By model that has some, their names.
    states: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def contents(self) -> Contents:
        cell_drivers, states = tuple(self.grid.limits), state_names(self.states)
        return Contents(self.analysis.fluxes, cell_drivers, self.derived, states)

    def filters_of(self, model: str) -> list[Selection]:
        """Those that name no state that the model lacks."""
        return [f for f in self.filters if not lacked(self.states, model, f.condition or "")]

    def pairs_of(self, model: str) -> list[tuple[str, str]]:
        """Likewise."""
        return [pair for pair in self.grid.pairs if not lacked(self.states, model, " ".join(pair))]

    @classmethod
    def of_lake(cls, provenance: dict[str, Any], roles: Mapping[str, list[str]]) -> "Settings":
        """Those that a lake was built with, but for its filters."""
        recorded = provenance["analysis"]
        kept = {key: recorded[key] for key in ("timesteps", "as_published", "seed", "resamples")}
        contents, states = contents_of(provenance), provenance.get("states", {})
        analysis = Analysis(fluxes=contents.fluxes, **kept)
        return cls(analysis, grid_of(provenance), roles, (), contents.derived, states)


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
    # By site, the fluxes in which both the tower and a model have values.
    scored: Mapping[str, Set[ModelFlux]]

    @property
    def rows(self) -> int:
        return sum(site.rows for site in self.sites)

    def scores(self, subject: ModelFlux, site: Site) -> bool:
        return subject.model == MEAN_MODEL or subject in self.scored[site.name]

    def resamples_weeks(self, subject: ModelFlux) -> bool:
        return sum(self.scores(subject, site) for site in self.sites) < FEW_SITES

    def can_give(self, request: Request) -> bool:
        """Not where a model lacks the flux, or the roles that it rests on could not be trained."""
        roles, selection = self.settings.roles, request.selection
        if not any(self.scores(request.subject, site) for site in self.sites):
            return False
        if request.kind == "week_draws":
            return bool(roles["benchmarks"]) and self.resamples_weeks(request.subject)
        if request.kind in ("fingerprint", "pixel_intervals"):
            return bool(roles["best"] and self.settings.pairs_of(request.subject.model))
        if request.kind != "summaries":
            return bool(roles["best"])
        lacks_best = selection.threshold and not roles["best"]
        return not (lacks_best or (selection.control and not roles["benchmarks"]))
