"""The catalog's `analysis` and `training` sections."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from lsm_duck.catalog.document import Entry
from lsm_duck.catalog.spec import Analysis, Training
from lsm_duck.core.variables import DERIVED, DRIVERS, FLUXES, FORCING, PAPER_LIMITS

MAX_BINS = 1000
# There are 48 times fewer days than half hours to fill the cells.
DAILY_BINS = 20

Limits = dict[str, tuple[float, float] | None]


def _fluxes(entry: Entry) -> tuple[str, ...]:
    """In the order of their records, so that the order in the catalog changes nothing."""
    chosen = {item.choice(FLUXES) for item in entry.items()}
    fluxes = tuple(flux for flux in FLUXES if flux in chosen)
    return fluxes or entry.fail(f"needs at least one of {', '.join(FLUXES)}.")


_ANALYSIS: dict[str, Callable[[Entry], Any]] = {
    "fluxes": _fluxes,
    "timesteps": lambda entry: entry.choice(("all", "measured")),
    "measured_pct": lambda entry: entry.number(1, 100),
    "closure": lambda entry: entry.choice(("none", "plumber2", "site")),
    "as_published": Entry.boolean,
    "bins": lambda entry: entry.integer(1, MAX_BINS),
    "thresholds": lambda entry: tuple(dict.fromkeys(x.integer(1, 100) for x in entry.items())),
    "seed": lambda entry: entry.integer(0, 2**31 - 1),
    "resamples": lambda entry: entry.integer(1, 100_000),
}
_TRAINING: dict[str, Callable[[Entry], Any]] = {
    "forcing": lambda entry: entry.choice(("all", "measured")),
    "groups": lambda entry: entry.integer(2, 10_000),
}
ANALYSIS_KEYS = (*_ANALYSIS, "drivers", "limits", "pairs")
TRAINING_KEYS = (*_TRAINING, "cache")


def read_analysis(
    section: Entry | None, derived: Iterable[str], states: Sequence[str], daily: bool
) -> Analysis:
    given = section.settings(ANALYSIS_KEYS) if section else {}
    shared = (*FORCING, *DERIVED, *derived)
    drivers = _drivers(given.pop("drivers", None), shared, states)
    pairs = _pairs(given.pop("pairs", None), drivers, (*shared, *states))
    axes = [name for pair in pairs for name in pair if name not in drivers]
    limits = _limits(given.pop("limits", None), (*drivers, *axes), (*shared, *states), daily)
    chosen: dict[str, Any] = {"bins": DAILY_BINS} if daily else {}
    chosen |= {key: _ANALYSIS[key](entry) for key, entry in given.items()}
    analysis = Analysis(
        limits={name: limits[name] for name in drivers},
        axes={name: limits[name] for name in axes},
        pairs=pairs,
        **chosen,
    )
    # A cell is one 64-bit key, in which a missing driver takes a bin of its own.
    if section and (analysis.bins + 1) ** len(drivers) >= 2**63:
        most = int((2**63 - 1) ** (1 / len(drivers))) - 1
        section.fail(
            f"{analysis.bins} bins on {len(drivers)} drivers are too many cells. "
            f"Set `bins: {most}` or fewer, or name fewer `drivers`."
        )
    return analysis


def read_training(section: Entry) -> Training:
    given = section.settings(TRAINING_KEYS)
    return Training(**{key: read(given[key]) for key, read in _TRAINING.items() if key in given})


def _drivers(entry: Entry | None, shared: Sequence[str], states: Sequence[str]) -> tuple[str, ...]:
    if entry is None:
        return tuple(PAPER_LIMITS)
    drivers = tuple(dict.fromkeys(item.choice((*shared, *states)) for item in entry.items()))
    for name in (name for name in drivers if name in states):
        entry.fail(
            f"`{name}` is one model's state. It cannot define a cell, since all models share the "
            "cells. Use it in `pairs`."
        )
    return drivers or entry.fail(f"needs at least one of {', '.join(shared)}.")


def _limits(
    entry: Entry | None, drivers: tuple[str, ...], known: Sequence[str], daily: bool
) -> Limits:
    records = DRIVERS | DERIVED
    limits: Limits = {
        name: records[name].limits(daily) if name in records else None for name in drivers
    }
    if entry is None:
        return limits
    if not entry.is_mapping:
        entry.choice(("data",))
        return dict.fromkeys(drivers)
    for driver, span in entry.settings(known).items():
        if driver not in drivers:
            span.fail(
                f"{driver} is not a driver. Add it to `drivers` or `pairs`, or remove its limits."
            )
        limits[driver] = _span(span)
    return limits


def _span(entry: Entry) -> tuple[float, float] | None:
    if not entry.is_list and entry.text().lower() == "data":
        return None
    ends = [item.number(-1e30, 1e30) for item in entry.items()]
    if len(ends) != 2 or ends[0] >= ends[1]:
        entry.fail(
            "should be `data`, or a low and a higher limit. Write decimals with a point: [0.5, 20]."
        )
    return ends[0], ends[1]


def _pairs(
    entry: Entry | None, drivers: tuple[str, ...], known: Sequence[str]
) -> tuple[tuple[str, str], ...]:
    if entry is None:
        first = "Tair" if "Tair" in drivers else drivers[0]
        return tuple((first, other) for other in drivers if other != first)
    pairs = []
    for pair in entry.items():
        names = [item.choice(known) for item in pair.items()]
        if len(names) != 2 or names[0] == names[1]:
            pair.fail("should be pairs of different drivers, such as [[Tair, VPD], [Tair, Wind]].")
        if (names[1], names[0]) in pairs:
            pair.fail(
                f"has {names[0]} and {names[1]} both ways round. Keep one: they are the same."
            )
        pairs.append((names[0], names[1]))
    return tuple(dict.fromkeys(pairs))
