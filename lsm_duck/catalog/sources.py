"""The catalog's `observations` and `models`: paths, and overrides for reading the files."""

import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import yaml

from lsm_duck.catalog.document import Entry
from lsm_duck.catalog.drivers import own_drivers
from lsm_duck.catalog.spec import (
    EVERY_SITE,
    MEMBER,
    SITE,
    TIMING,
    Observations,
    Source,
    State,
    T,
    TimeAxis,
    VariableSettings,
)
from lsm_duck.core.variables import DAY, FLUXES, FORCING, HOUR

OBSERVATION_KEYS = ("met", "flux", "sites", "exclude", "step", "utc_offset", "keep")
MODEL_VARIABLES = (*FLUXES, "SWdown")
FLUX_FILE_VARIABLES = (*MODEL_VARIABLES, "Qle_cor", "Qh_cor")
_FLUX_GUARDS = ("sign", "size", "gaps", "values")
GUARDS = ("phase", "SWdown", "sites", *(f"{flux} {g}" for flux in FLUXES for g in _FLUX_GUARDS))
COMMON_KEYS = ("stamp", "time_zone", "shift_hours", "time", "tiles", "fill")
MODEL_KEYS = (*COMMON_KEYS, "site", "site_column", "confirm", "states")
TOWER_KEYS = (*COMMON_KEYS, "measured")
_SECONDS = {
    **dict.fromkeys(("", "s"), 1),
    **dict.fromkeys(("min", "minutes"), 60),
    **dict.fromkeys(("h", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "day"), DAY),
}


def read_observations(section: Entry) -> Observations:
    keys = section.settings(OBSERVATION_KEYS)
    for key in ("met", "flux"):
        if key not in keys:
            section.fail(f"needs a path under `{key}`, such as `{key}: towers/{SITE}_{key}.nc`.")
    return Observations(
        met=_source(keys["met"], TOWER_KEYS, FORCING),
        flux=_source(keys["flux"], TOWER_KEYS, FLUX_FILE_VARIABLES),
        step=_by_site(keys.get("step"), _step),
        utc_offset=_by_site(keys.get("utc_offset"), _hours_ahead),
        keep=_by_site(keys.get("keep"), _kept),
    )


def read_model(entry: Entry) -> Source:
    source = _source(entry, MODEL_KEYS, MODEL_VARIABLES)
    if len({MEMBER in path for path in source.every_path}) > 1:
        entry.fail(f"has {MEMBER} in some of its paths. An ensemble needs it in all of them.")
    return source


@lru_cache(maxsize=32)
def read_overrides(settings: str, site: str) -> Source:
    """A model's settings as a YAML mapping, for a run at one site that has no path."""
    entry = Entry(cast(yaml.Node, yaml.compose(settings, Loader=yaml.BaseLoader)), Path("score"))
    keys = (*COMMON_KEYS, "site_column", "confirm")
    return Source(site=site, **_overrides(entry.settings((*keys, *MODEL_VARIABLES)), keys))


def read_path(entry: Entry) -> str:
    path = entry.text().replace("\\", "/")
    if "://" in path:
        entry.fail("should be a path on this machine, not an address. Download the files first.")
    usable = (SITE, MEMBER) if entry.keys[0] == "models" else (SITE,)
    for other in re.findall(r"\{[^{}]*\}", path):
        if other not in usable:
            entry.fail(
                f"{other} means nothing in this path. Use {', '.join(usable)}, and * for parts "
                "that vary."
            )
    return path


def _paths(entry: Entry) -> tuple[str, ...]:
    paths = tuple(map(read_path, entry.items() if entry.is_list else [entry]))
    return paths or entry.fail("needs a path.")


def _source(entry: Entry, keys: tuple[str, ...], variables: tuple[str, ...]) -> Source:
    if not entry.is_mapping:
        return Source(_paths(entry))
    keys = ("path", *keys)
    given = entry.settings(("sites", *keys, *variables))
    sites = given.pop("sites").named() if "sites" in given else {}
    by_site = {s: _overrides(own.settings((*keys, *variables)), keys) for s, own in sites.items()}
    for site in (site for site, own in by_site.items() if "states" in own):
        sites[site].fail("cannot have its own `states`. List them once, beside the model's `path`.")
    if "paths" in by_site.get(EVERY_SITE, {}):
        sites[EVERY_SITE].fail("cannot have a `path`. Write it beside `sites`.")
    source = Source(sites=by_site, **_overrides(given, keys))
    if not source.every_path:
        entry.fail(f"needs a `path`, such as `path: runs/{SITE}.nc`.")
    return source


def _overrides(given: dict[str, Entry], keys: tuple[str, ...]) -> dict[str, Any]:
    fields = {key: _READERS[key](entry) for key, entry in given.items() if key in keys}
    if "path" in fields:
        fields["paths"] = fields.pop("path")
    variables = {
        name: _variable(entry, flags="measured" in keys)
        for name, entry in given.items()
        if name not in keys
    }
    return fields | ({"variables": variables} if variables else {})


def _variable(entry: Entry, flags: bool) -> VariableSettings:
    if not entry.is_mapping:
        return VariableSettings(variable=_names(entry))
    keys = ("variable", "units", "sign", "scale", *(("measured",) if flags else ()))
    return VariableSettings(
        **{key: _READERS[key](value) for key, value in entry.settings(keys).items()}
    )


def _state(entry: Entry) -> State:
    if not entry.is_mapping:
        return State(entry.text())
    given = entry.settings(("variable", "layer", "scale", "tiles"))
    if "variable" not in given:
        entry.fail("needs a `variable`: its name in the model's files.")
    variable = given.pop("variable").text()
    return State(variable, **{key: _READERS[key](value) for key, value in given.items()})


def _names(entry: Entry) -> str:
    if not entry.is_list:
        return entry.text()
    return " + ".join(item.text() for item in entry.items()) or entry.fail("needs a name.")


def _time_axis(entry: Entry) -> TimeAxis:
    if not entry.is_mapping:
        return TimeAxis(variable=entry.text())
    given = entry.settings(("variable", "units", "calendar", "format"))
    return TimeAxis(**{key: value.text() for key, value in given.items()})


def _sign(entry: Entry) -> int:
    if abs(entry.number()) != 1:
        entry.fail("should be 1 or -1. Use `scale` for another factor.")
    return int(entry.number())


def _scale(entry: Entry) -> float:
    if not 1e-30 < entry.number() < 1e30:
        entry.fail("should be a factor above 0. Use `sign: -1` to turn a flux round.")
    return entry.number()


def _numbers(entry: Entry) -> tuple[float, ...]:
    return tuple(item.number() for item in entry.items())


def _hours_ahead(entry: Entry) -> float:
    zone = re.fullmatch(
        r"(?i)(?:UTC|GMT)? *(?:([+-]?)(\d\d?(?:\.\d+)?)(?::([0-5]\d))?)?", entry.text()
    )
    hours = float(zone[2] or 0) + int(zone[3] or 0) / 60 if zone else 0
    if not zone or hours > 14:
        entry.fail(f"`{entry.text()}` should be UTC, or hours ahead of it, such as 9.5 or -6.")
    return -hours if zone[1] == "-" else hours


def _step(entry: Entry) -> int:
    step = re.fullmatch(r"(\d{1,6}) *([a-z]*)", entry.text().lower())
    seconds = int(step[1]) * _SECONDS.get(step[2], 0) if step else 0
    if not (60 <= seconds <= 6 * HOUR or seconds == DAY) or DAY % seconds:
        entry.fail("should be 1d, or a step that divides the day and is at most 6h, such as 1h.")
    if seconds == DAY and entry.keys[-1] != "step":
        entry.fail("`1d` cannot be set for one site alone. Write `step: 1d`, for every site.")
    return seconds


def _kept(entry: Entry) -> tuple[str, ...]:
    known = (TIMING, *FORCING, *FLUX_FILE_VARIABLES, "Wind_N", "Wind_E")
    return tuple(item.choice(known) for item in entry.items())


def _by_site(entry: Entry | None, read: Callable[[Entry], T]) -> dict[str, T]:
    if entry is None:
        return {}
    entries = entry.named() if entry.is_mapping else {EVERY_SITE: entry}
    return {site: read(value) for site, value in entries.items()}


_READERS: dict[str, Callable[[Entry], Any]] = {
    "path": _paths,
    "stamp": lambda entry: entry.choice(("start", "middle", "end")),
    "time_zone": lambda entry: "local" if entry.text().lower() == "local" else _hours_ahead(entry),
    "shift_hours": lambda entry: entry.number(-1_000_000, 1_000_000),
    "time": _time_axis,
    "tiles": Entry.text,
    "fill": _numbers,
    "site": Entry.text,
    "site_column": Entry.text,
    "measured": _numbers,
    "confirm": lambda entry: tuple(item.choice(GUARDS) for item in entry.items()),
    "variable": _names,
    "units": Entry.text,
    "sign": _sign,
    "scale": _scale,
    "states": lambda entry: {name: _state(each) for name, each in own_drivers(entry).items()},
    "layer": lambda entry: entry.integer(1, 10_000),
}
