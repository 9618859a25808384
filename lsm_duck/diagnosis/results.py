"""What `explain` and `compare` return. Errors are in the flux's unit.

The reference is the mean of the best models for `explain`, and model A for `compare`.
"""

import json
from dataclasses import asdict, dataclass
from typing import Any

from lsm_duck.diagnosis.thresholds import Bound


@dataclass(frozen=True)
class Estimate:
    value: float
    # The 95 % interval, whether "sites" or "weeks" were resampled, and how many; None if too few.
    low: float | None = None
    high: float | None = None
    resampled: str | None = None
    blocks: int | None = None

    def sign(self, negligible: float) -> int:
        """1 or -1 if it is surely above or below zero, by more than `negligible`; otherwise 0."""
        if self.low is None or self.high is None or abs(self.value) <= negligible:
            return 0
        return (self.low > 0) - (self.high < 0)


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
    # The model's mean absolute error minus the reference's.
    excess: Estimate

    @property
    def standing(self) -> str:
        sign = self.excess.sign(negligible=0.001 * self.reference_absolute_error)
        return {1: "worse", -1: "better", 0: "unclear"}[sign]


@dataclass(frozen=True)
class SiteShare:
    site: str
    n: int
    # Of the condition's summed excess; negative where the site runs against the others.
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


@dataclass(frozen=True)
class Episodes:
    # "long episodes", "short episodes" or "lone timesteps".
    pattern: str
    count: int
    # Half of the timesteps lie in episodes at least this long.
    typical_hours: float
    lone_pct: float
    # Those with the largest summed excess; for a condition that got better, the largest gain.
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
    figures: Figures
    sites: tuple[SiteShare, ...]
    episodes: Episodes


@dataclass(frozen=True)
class FluxExplanation:
    flux: str
    unit: str
    # "conditions", or if none holds up: "worse everywhere", "worse", "better" or "unclear".
    verdict: str
    # The judged timesteps, as a share of those that the towers have.
    coverage_pct: float
    overall: Figures
    conditions: tuple[Condition, ...]
    # Outside all the conditions, if there are any.
    elsewhere: Figures | None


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
    """One site, or the sites of one vegetation type."""

    name: str
    figures: Figures
    inmv: Change | None
    metrics: tuple[Change, ...]


@dataclass(frozen=True)
class FluxComparison:
    flux: str
    unit: str
    # Why this is a regression; empty if it is none.
    regressions: tuple[str, ...]
    # Observed timesteps that only one of the two has, and that are left out.
    only_a: int
    only_b: int
    # The common timesteps, as a share of those that the towers have.
    coverage_pct: float
    overall: Figures
    inmv: Change | None
    metrics: tuple[Change, ...]
    sites: tuple[Group, ...]
    vegetation: tuple[Group, ...]
    worse: tuple[Condition, ...]
    better: tuple[Condition, ...]


@dataclass(frozen=True)
class Result:
    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def formatted(self, form: str = "table") -> str:
        """As the command prints it: "table", "markdown" or "json"."""
        if form == "json":
            return self.to_json()
        from lsm_duck.diagnosis.wording import page_of

        page = page_of(self)
        return {"table": page.text, "markdown": page.markdown}[form]()

    def __str__(self) -> str:
        return self.formatted()


@dataclass(frozen=True)
class Explanation(Result):
    model: str
    best: tuple[str, ...]
    fluxes: dict[str, FluxExplanation]
    # Fluxes that have no judged timestep.
    skipped: tuple[str, ...]


@dataclass(frozen=True)
class Comparison(Result):
    """Every change is B, the candidate, minus A, the baseline."""

    a: str
    b: str
    regression: bool
    fluxes: dict[str, FluxComparison]
    # Fluxes that have no common timestep, and those of them that A has, which is a regression.
    skipped: tuple[str, ...]
    lost: tuple[str, ...]
