"""Read and validate a catalog."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lsm_duck.catalog import settings, sources
from lsm_duck.catalog.document import Entry, read_document
from lsm_duck.catalog.drivers import read_derived
from lsm_duck.catalog.ensembles import is_ensemble, with_members
from lsm_duck.catalog.spec import (
    DEFAULT_BENCHMARKS,
    DEFAULT_BEST,
    MEAN_MODEL,
    SITE,
    WEATHER_FILTERS,
    Catalog,
    Source,
)
from lsm_duck.core.empirical_models import parse_name
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import suggest
from lsm_duck.core.paths import user_path

ROLES = {"benchmarks": DEFAULT_BENCHMARKS, "best": DEFAULT_BEST, "empirical": ()}
TOP_KEYS = ("lake", "observations", "models", *ROLES, "derived", "filters", "analysis", "training")
MAX_NAME = 100


def load_catalog(path: Path) -> Catalog:
    root = read_document(path)
    top = root.settings(TOP_KEYS)
    if "observations" not in top:
        root.fail("the catalog needs an `observations` section, with paths for `met` and `flux`.")
    problems: list[str] = []
    fields: dict[str, Any] = {}
    with _collected(problems):
        fields |= _towers(top["observations"])
    derived: dict[str, str] = {}
    with _collected(problems):
        derived = fields["derived"] = read_derived(top["derived"]) if "derived" in top else {}
    models = _models(top["models"], derived, problems) if "models" in top else {}
    states = [name for source in models.values() for name in source.states]
    daily = "observations" in fields and fields["observations"].is_daily
    with _collected(problems):
        fields["analysis"] = settings.read_analysis(top.get("analysis"), derived, states, daily)
    for key, read in (
        ("filters", _filters),
        ("training", settings.read_training),
    ):
        if key in top:
            with _collected(problems):
                fields[key] = read(top[key])
    if "training" in fields:
        with _collected(problems):
            fields["training_cache"] = _training_cache(path, top["training"])
    with _collected(problems):
        fields |= _roles(root.named(TOP_KEYS), models)
    if problems:
        raise UserError("\n".join(problems))
    return with_members(Catalog(path.absolute(), _lake(path, top), models=models, **fields))


@contextmanager
def _collected(problems: list[str]) -> Iterator[None]:
    """Go on past a mistake, so that one run shows those of every section and model."""
    try:
        yield
    except UserError as error:
        problems.append(str(error))


def _towers(section: Entry) -> dict[str, Any]:
    observations, choice = sources.read_observations(section), _site_choice(section)
    lone_site = len(choice.get("sites", ())) == 1
    both = (observations.met, observations.flux)
    if not lone_site and not any(s.sites or SITE in "".join(s.paths) for s in both):
        section.fail(
            f"the paths have no {SITE}. Put it where the site's name stands in them or, "
            "for a single tower, add its name: `sites: [My-Site]`."
        )
    return {"observations": observations, **choice}


def _lake(path: Path, top: dict[str, Entry]) -> Path:
    folder = sources.read_path(top["lake"]) if "lake" in top else "lake"
    return path.absolute().parent / user_path(folder)


def _training_cache(path: Path, section: Entry) -> Path | None:
    if not (entry := section.settings(settings.TRAINING_KEYS).get("cache")):
        return None
    folder = path.absolute().parent / user_path(sources.read_path(entry))
    if os.path.isfile(folder):  # noqa: PTH113 (never raises)
        entry.fail("is a file. Name a folder, which need not exist yet.")
    return folder


def _site_choice(section: Entry) -> dict[str, Any]:
    given = section.settings(sources.OBSERVATION_KEYS)
    if "sites" in given and not given["sites"].items():
        given["sites"].fail("is empty. Remove it to use every site.")
    return {
        key: tuple(dict.fromkeys(_name(item, item.text()) for item in given[key].items()))
        for key in ("sites", "exclude")
        if key in given
    }


def _name(entry: Entry, name: str) -> str:
    if len(name) > MAX_NAME or "\n" in name:
        entry.fail(f"a name is one line of at most {MAX_NAME} characters.")
    return name


def _models(section: Entry, derived: Iterable[str], problems: list[str]) -> dict[str, Source]:
    models, spelling = {}, {name.lower(): name for name in derived}
    for name, entry in section.named().items():
        # A model with a mistake keeps its name, so that the roles do not report it again.
        models[name] = Source()
        with _collected(problems):
            if _name(entry, name).casefold() == MEAN_MODEL:
                entry.fail(
                    "this name is reserved for the mean of the evaluated models. Use another."
                )
            models[name] = sources.read_model(entry)
            for state in models[name].states:
                if (first := spelling.setdefault(state.lower(), state)) in derived:
                    entry.fail(f"its state `{state}` has the name of a derived driver. Rename one.")
                if first != state:
                    entry.fail(f"its state `{state}` is `{first}` elsewhere. Spell both alike.")
    return models


def _roles(top: dict[str, Entry], models: dict[str, Source]) -> dict[str, Any]:
    # One spelling for each model, so that `rf` under a role is the `RF` that has files.
    spelling = {name.casefold(): name for name in models}
    roles: dict[str, tuple[str, ...]] = {}
    for role, default in ROLES.items():
        if role in top:
            names = [_role_member(item, spelling, models) for item in top[role].items()]
        else:
            names = [spelling.setdefault(name.casefold(), name) for name in default]
        roles[role] = tuple(dict.fromkeys(names))
    if len(roles["benchmarks"]) == 1:
        top["benchmarks"].fail(
            "needs at least two models, to give the score its 0 and its 1. Write [] for no score."
        )
    return {**roles, "named": frozenset(name for r in roles if r in top for name in roles[r])}


def _role_member(entry: Entry, spelling: dict[str, str], models: dict[str, Source]) -> str:
    name = _name(entry, entry.text())
    if (model := spelling.get(name.casefold(), name)) in models:
        if is_ensemble(models[model]):
            entry.fail(f"`{model}` is an ensemble. Give one member an entry of its own instead.")
        return model
    try:
        parse_name(name)
    except UserError as error:
        with_files = f" Nor is it under `models`. {suggest(name, models)}" if models else ""
        entry.fail(f"{error}{with_files}")
    if spelling.setdefault(name.casefold(), name) != name:
        entry.fail(f"`{name}` and `{spelling[name.casefold()]}` differ only in letter case.")
    return name


def _filters(section: Entry) -> dict[str, str]:
    filters = {}
    for name, entry in section.named().items():
        if name.lower() in ("none", *WEATHER_FILTERS) or re.fullmatch(r"(?i)lrf\d+", name):
            entry.fail("a built-in filter has this name. Choose another.")
        filters[_name(entry, name)] = entry.text()
    return filters
