"""A validated catalog. Each `repr` is stable, because the build hashes it to see what changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from lsm_duck.core.variables import DAY, DEFAULT_FLUXES, PAPER_LIMITS

DEFAULT_BENCHMARKS = ("1lin", "3km27", "GBM")
DEFAULT_BEST = ("6km729lag", "RF", "GBM")
WEATHER_FILTERS = ("physical", "daytime", "windy")
MEAN_MODEL = "mean of models"
SITE = "{site}"
MEMBER = "{member}"
EVERY_SITE = "*"
TIMING = "timing"
CSV_SUFFIXES = (".csv", ".tsv", ".txt")
TABLE_SUFFIXES = (*CSV_SUFFIXES, ".parquet", ".pq")

Closure = Literal["none", "plumber2", "site"]
Stamp = Literal["start", "middle", "end"]
T = TypeVar("T")


@dataclass(frozen=True)
class VariableSettings:
    """Overrides for one variable. What is left at its default is read from the file."""

    # A name in the file, or names joined by + and -; "none" leaves the variable out.
    variable: str | None = None
    units: str | None = None
    sign: int | None = None
    scale: float | None = None
    # The flag values that mean "measured" (towers only).
    measured: tuple[float, ...] | None = None


@dataclass(frozen=True)
class State:
    """A variable of a model's own, as a driver for that model."""

    variable: str
    # From 1, in the file's order.
    layer: int | None = None
    scale: float | None = None
    # In place of the source's.
    tiles: str | None = None


@dataclass(frozen=True)
class TimeAxis:
    """Overrides for the time variable or column."""

    variable: str | None = None
    units: str | None = None
    calendar: str | None = None
    format: str | None = None


@dataclass(frozen=True)
class Source:
    """Where one kind of file lies, and the user's overrides for reading it."""

    # Patterns as written, so relative to the catalog. A site's files are all that they match.
    paths: tuple[str, ...] = ()
    stamp: Stamp | None = None
    # The clock of the time axis: "local" standard time, or hours ahead of UTC.
    time_zone: Literal["local"] | float | None = None
    shift_hours: float | None = None
    time: TimeAxis = TimeAxis()
    # "sum", "mean", or the name of the variable that weights the tiles.
    tiles: str | None = None
    fill: tuple[float, ...] = ()
    # The one site of a model whose path does not name it.
    site: str | None = None
    site_column: str | None = None
    measured: tuple[float, ...] | None = None
    # The guards that the user has answered, such as "NEE sign".
    confirm: tuple[str, ...] = ()
    variables: dict[str, VariableSettings] = field(default_factory=dict)
    states: dict[str, State] = field(default_factory=dict)
    # By site, the fields above that differ there.
    sites: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Of a model made by a path with {member}: the name of that entry, and what {member} matched.
    ensemble: str | None = None
    member: str | None = None

    @property
    def every_path(self) -> tuple[str, ...]:
        """With those that single sites have in their place."""
        return self.paths + tuple(p for own in self.sites.values() for p in own.get("paths", ()))

    def names_site(self, site: str) -> bool:
        """Whether the catalog ties each file that it gives this site to this site alone."""
        own = setting_for(self.sites, site) or {}
        return bool(self.site) or "paths" in own or all(SITE in path for path in self.paths)

    def at(self, site: str) -> "Source":
        """These settings with one site's own laid over them."""
        own = setting_for(self.sites, site)
        if not own:
            return self
        variables = self.variables | own.get("variables", {})
        confirm = self.confirm + own.get("confirm", ())
        return replace(self, **own | {"variables": variables, "confirm": confirm})

    def variable(self, name: str) -> VariableSettings:
        return self.variables.get(name, _NO_OVERRIDES)


@dataclass(frozen=True)
class Observations:
    met: Source
    flux: Source
    # By site, or under EVERY_SITE: the step to average up to, in seconds.
    step: dict[str, int] = field(default_factory=dict)
    # Likewise: hours by which local standard time is ahead of UTC.
    utc_offset: dict[str, float] = field(default_factory=dict)
    # Likewise: the variables, or TIMING, whose values stay though they fail the towers' checks.
    keep: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def is_daily(self) -> bool:
        return self.step.get(EVERY_SITE) == DAY

    @property
    def as_read(self) -> "Observations":
        """Daily means are taken later, so that models are trained and checked at the full step."""
        return replace(self, step={}) if self.is_daily else self


_NO_OVERRIDES = VariableSettings()


def weather_filters(daily: bool) -> tuple[str, ...]:
    """A daily mean is neither day nor night, and may be above saturation though no step is."""
    return ("windy",) if daily else WEATHER_FILTERS


def setting_for(by_site: Mapping[str, T], site: str) -> T | None:
    """A site's own setting, in any letter case, or else the one for every site."""
    own = (value for name, value in by_site.items() if name.casefold() == site.casefold())
    return next(own, by_site.get(EVERY_SITE))


@dataclass(frozen=True)
class Analysis:
    fluxes: tuple[str, ...] = DEFAULT_FLUXES
    timesteps: Literal["all", "measured"] = "all"
    # With a daily step: the share of its parts that must be measured for a day to be so.
    measured_pct: float = 80
    closure: Closure = "none"
    as_published: bool = False
    bins: int = 50
    # Each driver's (low, high), or None to take them from the data.
    limits: dict[str, tuple[float, float] | None] = field(
        default_factory=lambda: dict(PAPER_LIMITS)
    )
    # Likewise for the drivers in `pairs` that are no part of a cell.
    axes: dict[str, tuple[float, float] | None] = field(default_factory=dict)
    pairs: tuple[tuple[str, str], ...] = tuple(("Tair", y) for y in PAPER_LIMITS if y != "Tair")
    thresholds: tuple[int, ...] = (95, 50)
    seed: int = 0
    resamples: int = 1000


@dataclass(frozen=True)
class Training:
    forcing: Literal["all", "measured"] = "all"
    # Groups of sites left out in turn by trees and the LSTM; None lets each model choose.
    groups: int | None = None


@dataclass(frozen=True)
class Catalog:
    """A field with `compare=False` changes no result, so a lake stays current when it differs."""

    path: Path = field(compare=False)
    lake: Path = field(compare=False)
    observations: Observations
    models: dict[str, Source]
    sites: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    benchmarks: tuple[str, ...] = DEFAULT_BENCHMARKS
    best: tuple[str, ...] = DEFAULT_BEST
    empirical: tuple[str, ...] = ()
    # Models that the user wrote under a role, as opposed to defaults: these must be had.
    named: frozenset[str] = field(default=frozenset(), compare=False)
    derived: dict[str, str] = field(default_factory=dict)
    filters: dict[str, str] = field(default_factory=dict)
    analysis: Analysis = field(default_factory=Analysis)
    training: Training = field(default_factory=Training)
    # The folder `training.cache`. It is kept out of `training`, which lakes and bundles record.
    training_cache: Path | None = field(default=None, compare=False)

    @property
    def empirical_models(self) -> tuple[str, ...]:
        """Every model with a role, whether it has files or is trained."""
        return tuple(dict.fromkeys((*self.benchmarks, *self.best, *self.empirical)))

    @property
    def states(self) -> dict[str, list[str]]:
        """By model that has some, their names."""
        return {name: list(source.states) for name, source in self.models.items() if source.states}

    @property
    def trained_models(self) -> tuple[str, ...]:
        return tuple(name for name in self.empirical_models if name not in self.models)

    @property
    def evaluated_models(self) -> tuple[str, ...]:
        return tuple(name for name in self.models if name not in self.empirical_models)
