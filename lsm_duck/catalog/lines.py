"""Write catalog lines, so that a message can give the very line to paste."""

import json
import re
from dataclasses import fields, is_dataclass, replace
from typing import Any

from lsm_duck.catalog.spec import Source, State


def changed(source: Source, site: str | None = None, **settings: Any) -> Source:
    """The source with other settings, at one site or at all. A variable's come as a dict."""
    current = source.at(site) if site else source
    variables = {
        name: replace(current.variable(name), **settings.pop(name))
        for name in list(settings)
        if name[0].isupper()
    }
    if "time" in settings:
        settings["time"] = replace(current.time, **settings["time"])
    if site is None:
        return replace(source, variables=source.variables | variables, **settings)
    key = next((name for name in source.sites if name.casefold() == site.casefold()), site)
    own = source.sites.get(key, {})
    own = own | settings | {"variables": own.get("variables", {}) | variables}
    return replace(source, sites=source.sites | {key: own})


def entry_line(name: str, source: Source) -> str:
    """A whole entry of `models`, or `met` or `flux`, on one line. A member's is its ensemble's."""
    entry = replace(source, ensemble=None, member=None)
    is_bare = entry == Source(entry.paths)
    return f"{flow(source.ensemble or name)}: {flow(_alone(entry.paths) if is_bare else entry)}"


def _alone(paths: tuple[str, ...]) -> str | tuple[str, ...]:
    return paths[0] if len(paths) == 1 else paths


def flow(value: Any) -> str:
    """A value in YAML's one-line style."""
    if isinstance(value, State) and value == State(value.variable):
        value = value.variable
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        settings = {key: item for key, item in value.items() if key != "variables"}
        pairs = [
            ("path", flow(_alone(item))) if key == "paths" else (flow(key), flow(item))
            for key, item in (settings | value.get("variables", {})).items()
            if item is not None
        ]
        return "{" + ", ".join(f"{k}: {v}" for k, v in pairs if v not in ("{}", "[]")) + "}"
    if isinstance(value, tuple | list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, str):
        plain = re.fullmatch(r"\w([\w ./+-]*\w)?", value) and value.lower() != "null"
        return value if plain else json.dumps(value, ensure_ascii=False)
    return f"{value:.10g}"
