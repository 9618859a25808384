"""A validated catalog. Each `repr` is stable, because the build hashes it to see what changed."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lsm_duck.variables import PAPER_LIMITS

DEFAULT_BENCHMARKS = ("1lin", "3km27", "GBM")
DEFAULT_BEST = ("6km729lag", "RF", "GBM")
WEATHER_FILTERS = ("physical", "daytime", "windy")
MEAN_MODEL = "mean of models"

Closure = Literal["none", "plumber2", "site"]


@dataclass(frozen=True)
class Source:
    """Where one kind of file lies, and the user's overrides for reading it."""

    pattern: str


@dataclass(frozen=True)
class Observations:
    met: Source
    flux: Source


@dataclass(frozen=True)
class Analysis:
    timesteps: Literal["all", "measured"] = "all"
    closure: Closure = "none"
    as_published: bool = False
    bins: int = 50
    # Each driver's (low, high), or None to take them from the data.
    limits: dict[str, tuple[float, float] | None] = field(
        default_factory=lambda: dict(PAPER_LIMITS)
    )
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
    path: Path
    lake: Path
    observations: Observations
    models: dict[str, Source]
    sites: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    benchmarks: tuple[str, ...] = DEFAULT_BENCHMARKS
    best: tuple[str, ...] = DEFAULT_BEST
    empirical: tuple[str, ...] = ()
    # Models that the user wrote under a role, as opposed to defaults: these must be had.
    named: frozenset[str] = frozenset()
    filters: dict[str, str] = field(default_factory=dict)
    analysis: Analysis = field(default_factory=Analysis)
    training: Training = field(default_factory=Training)

    @property
    def empirical_models(self) -> tuple[str, ...]:
        """Every model with a role, whether it has files or is trained."""
        return tuple(dict.fromkeys((*self.benchmarks, *self.best, *self.empirical)))

    @property
    def trained_models(self) -> tuple[str, ...]:
        return tuple(name for name in self.empirical_models if name not in self.models)

    @property
    def evaluated_models(self) -> tuple[str, ...]:
        return tuple(name for name in self.models if name not in self.empirical_models)
