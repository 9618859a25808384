"""What a trainable model's name means. Every build parses names, so nothing heavy is imported."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from lsm_duck.core.errors import UserError
from lsm_duck.core.names import suggest
from lsm_duck.core.variables import DAY, HOUR

LETTERS = {
    "S": "SWdown",
    "T": "Tair",
    "H": "RH",
    "W": "Wind",
    "R": "Precip",
    "L": "LWdown",
    "Q": "Qair",
}
LETTERS_MEANING = (
    ", ".join(f"{letter} is {name}" for letter, name in LETTERS.items())
    + ", and dT and dQ are the changes since dawn."
)
SECONDS = {"min": 60, "h": HOUR, "d": DAY}
MAX_CLUSTERS = 10_000
MAX_FEATURES = 32

HAUGHTON_ENSEMBLE = (
    "S_lin",
    "ST_lin",
    "STH_km27",
    "STH_km243",
    "STHW_km243",
    "short_term243",
    "long_term243",
    "long_term729",
)
ALIASES = {
    "1lin": "S_lin",
    "2lin": "ST_lin",
    "3km27": "STH_km27",
    "short_term243": "STHWdTdQ_lT6hM_km243",
    "long_term243": "STHWdTdQ_lT6hM_lS30d_lR30d_lH10d_km243",
    "long_term729": "STHWdTdQ_lT6hM_lS30d_lR30d_lH10d_km729",
}

_LETTER = f"[{''.join(LETTERS)}]"
_PRESENT = re.compile(f"d?{_LETTER}")
_LAG = re.compile(rf"l({_LETTER})([0-9]{{1,5}})({'|'.join(SECONDS)})(M?)")
_STRUCTURE = re.compile(r"lin|km([0-9]{1,9})")


@dataclass(frozen=True, order=True)
class Feature:
    """One input: a variable now, its change since dawn, or its mean over an earlier window."""

    variable: str
    kind: Literal["now", "since_dawn", "mean", "mean_minus_now"] = "now"
    # The window runs from `start` to `end` seconds before the timestep begins.
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Regression:
    """A linear regression in each k-means cluster; `clusters` is None for a single, plain one."""

    features: tuple[Feature, ...]
    clusters: int | None
    # A site that lacks one of these gets the model without it.
    optional: tuple[str, ...] = ()

    @property
    def required(self) -> tuple[str, ...]:
        dawn = ["SWdown" for feature in self.features if feature.kind == "since_dawn"]
        names = dict.fromkeys([*(feature.variable for feature in self.features), *dawn])
        return tuple(name for name in names if name not in self.optional)

    def without(self, names: Collection[str]) -> "Regression":
        features = tuple(feature for feature in self.features if feature.variable not in names)
        optional = tuple(name for name in self.optional if name not in names)
        return Regression(features, self.clusters, optional)


@dataclass(frozen=True)
class Learner:
    """A model that is refitted for each group of sites. It can do without `optional` inputs."""

    kind: Literal["RF", "GBM", "LSTM"]
    required: tuple[str, ...]
    optional: tuple[str, ...]


Spec = Regression | Learner

_CORE = ("SWdown", "Tair", "RH", "VPD")
_REST = ("LWdown", "Qair", "Wind", "Precip", "Psurf", "CO2air", "LAI")
_NAMED: dict[str, Spec] = {
    "6km729lag": Regression(
        (
            *(Feature(LETTERS[letter]) for letter in "STHWRL"),
            *(
                Feature(variable, "mean", start * DAY, end * DAY)
                for variable in ("Precip", "Tair")
                for start, end in ((7, 0), (30, 7), (90, 30))
            ),
        ),
        729,
        optional=("Wind", "Precip", "LWdown"),
    ),
    "RF": Learner(
        "RF", ("SWdown", "RH", "VPD"), ("LWdown", "Qair", "Psurf", "Wind", "CO2air", "LAI")
    ),
    "GBM": Learner("GBM", _CORE, _REST),
    "LSTM": Learner("LSTM", _CORE, _REST),
}


def parse_name(name: str) -> Spec:
    if name in _NAMED:
        return _NAMED[name]
    *parts, last = ALIASES.get(name, name).split("_")
    structure = _STRUCTURE.fullmatch(last)
    if not parts or not structure:
        raise _refusal(name, "it ends in neither _lin nor _km and a number of clusters")
    features = tuple(feature for part in parts for feature in parse_features(part, name))
    clusters = int(structure[1]) if structure[1] else None
    if len(set(features)) < len(features):
        raise _refusal(name, "it has the same input twice")
    if len(features) > MAX_FEATURES:
        raise _refusal(name, f"it has more than {MAX_FEATURES} inputs")
    if clusters is not None and not 1 <= clusters <= MAX_CLUSTERS:
        raise _refusal(name, f"the number of clusters must be from 1 to {MAX_CLUSTERS:,}")
    return Regression(features, clusters)


def parse_features(part: str, name: str = "") -> list[Feature]:
    """One part of a name, such as `STHdT` or `lR30d`."""
    if lag := _LAG.fullmatch(part):
        letter, count, unit, minus = lag.groups()
        if int(count) == 0:
            raise _refusal(name, f"the window of {part} is empty")
        seconds = int(count) * SECONDS[unit]
        return [Feature(LETTERS[letter], "mean_minus_now" if minus else "mean", seconds)]
    words = _PRESENT.findall(part)
    if not words or "".join(words) != part:
        raise _refusal(name, f"'{part}' is neither inputs, such as STH, nor a lag, such as lR10d")
    return [Feature(LETTERS[w[-1]], "since_dawn" if w[0] == "d" else "now") for w in words]


def _refusal(name: str, reason: str) -> UserError:
    return UserError(
        f"'{name}' is not a model that can be trained: {reason}. "
        f"{suggest(name, dict.fromkeys((*ALIASES, *_NAMED, *HAUGHTON_ENSEMBLE)))} A name such as "
        f"STHWdT_lR10d_lT6hM_km243 is made of the inputs {' '.join(LETTERS)}, dT and dQ, "
        "lags in min, h or d, and _lin or _km with a number of clusters."
    )
