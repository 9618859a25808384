"""What `explain` and `compare` return. Errors are in the flux's unit.

The reference is the mean of the best models for `explain`, and model A for `compare`.
"""

import json
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from lsm_duck.analysis.conditions.bounds import Bound
from lsm_duck.analysis.conditions.tallies import Mean
from lsm_duck.diagnosis.writeup import Writeup
from lsm_duck.metrics.verdicts import Estimate

# A change below this share of a metric, or of iNMV's scale, is rounding.
NEGLIGIBLE = 0.001
# By the sign of a change in which lower is better.
STANDINGS = {1: "worse", -1: "better", 0: "unclear"}


@dataclass(frozen=True)
class Figures:
    """How the model does on some timesteps."""

    n: int
    n_sites: int
    timesteps_pct: float
    # None without best models. The reference's is given by `compare` alone.
    loss_ratio: Estimate | None
    reference_loss_ratio: float | None
    mean_error: float
    reference_mean_error: float
    absolute_error: float
    reference_absolute_error: float
    # The mean absolute difference between the model's flux and the reference's.
    departure: float
    # The model's mean absolute error minus the reference's.
    excess: Estimate

    @property
    def standing(self) -> str:
        sign = self.excess.sign(NEGLIGIBLE * self.reference_absolute_error)
        return STANDINGS[sign]


@dataclass(frozen=True)
class SiteShare:
    site: str
    n: int
    # Of the summed excess; negative where the site runs against the others.
    excess_pct: float


@dataclass(frozen=True)
class Episode:
    """Consecutive timesteps that meet a condition, from the start of one to the end of the last."""

    site: str
    start: str
    end: str
    hours: float
    mean_error: float
    excess: float
    # Any of "mostly gap-filled" and "impossible forcing".
    doubts: tuple[str, ...]


@dataclass(frozen=True)
class Episodes:
    # "long episodes", "short episodes" or "lone timesteps".
    pattern: str
    count: int
    # Half of the timesteps lie in episodes at least this long.
    typical_hours: float
    lone_pct: float
    # Those with the largest summed excess; for a condition that got better, the largest gain.
    # The first is one without doubts, and there are none if all have some.
    worst: tuple[Episode, ...]


@dataclass(frozen=True)
class Condition:
    words: str
    predicate: str
    bounds: tuple[Bound, ...]
    # "sites", or "weeks" if it occurs at too few sites.
    confirmed_on: str
    # The share of the excess, or gain, that it holds and no earlier condition does.
    excess_pct: float
    # Its whole share of the excess, or gain, over its share of the timesteps.
    concentration: float
    figures: Figures
    sites: tuple[SiteShare, ...]
    episodes: Episodes
    # The states, and the errors in other fluxes, inside and outside it.
    means: tuple[Mean, ...]
    # From `explain` alone: iNMV as it is, and with the best models' mean in the model's place here.
    inmv: float | None = None
    inmv_if_fixed: float | None = None


@dataclass(frozen=True)
class BudgetPart:
    """A part of the mean squared error over all sites, and the mean of the best models'."""

    component: str
    mse: float
    best_mse: float


@dataclass(frozen=True)
class Change:
    """A metric's or iNMV's mean over sites."""

    metric: str
    a: float
    b: float
    change: Estimate
    # "better", "worse", "unclear" or "same".
    verdict: str


@dataclass(frozen=True)
class Group:
    """A site, a vegetation type, or a group of `by`, which has figures alone."""

    name: str
    figures: Figures
    inmv: Change | None = None
    metrics: tuple[Change, ...] = ()


@dataclass(frozen=True)
class FluxExplanation:
    flux: str
    unit: str
    # "conditions", or if none holds up: "worse everywhere", "worse", "better" or "unclear".
    verdict: str
    # The judged timesteps, as a share of those that the towers have.
    coverage_pct: float
    overall: Figures
    sites: tuple[SiteShare, ...]
    budget: tuple[BudgetPart, ...]
    # How much later in the day than the tower's the flux peaks: the median over sites.
    lag_minutes: float | None
    conditions: tuple[Condition, ...]
    # Outside all the conditions, if there are any.
    elsewhere: Figures | None
    # Those of `by`.
    groups: tuple[Group, ...]


@dataclass(frozen=True)
class FluxComparison:
    flux: str
    unit: str
    # "better", "worse", "mixed", "unclear" or "same", by iNMV, `won` and the absolute error.
    verdict: str
    # Why this is a regression; empty if it is none.
    regressions: tuple[str, ...]
    # Observed timesteps that only one of the two has, and that are left out.
    only_a: int
    only_b: int
    # The common timesteps, as a share of those that the towers have.
    coverage_pct: float
    overall: Figures
    inmv: Change | None
    # The share of iNMV's sites and metrics at which B is better, in per cent.
    won: Estimate | None
    # A sentence that names the sites and metrics that carry the change in iNMV, where a few do.
    carried: str
    metrics: tuple[Change, ...]
    sites: tuple[Group, ...]
    vegetation: tuple[Group, ...]
    groups: tuple[Group, ...]
    worse: tuple[Condition, ...]
    better: tuple[Condition, ...]


@dataclass(frozen=True)
class Result(ABC):
    # The paragraphs with which it opens.
    summary: tuple[str, ...]
    where: str | None
    by: str | None

    @abstractmethod
    def tables(self) -> dict[str, pl.DataFrame]: ...

    @abstractmethod
    def writeup(self) -> Writeup: ...

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def formatted(self, form: str = "table") -> str:
        """As the command prints it: "table", "markdown" or "json"."""
        if form == "json":
            return self.to_json()
        return {"table": Writeup.text, "markdown": Writeup.markdown}[form](self.writeup())

    def __str__(self) -> str:
        return self.formatted()

    def _repr_html_(self) -> str:
        """What Jupyter shows."""
        return self.writeup().html()
