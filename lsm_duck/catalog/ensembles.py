"""An entry of `models` with {member} in its path stands for one model for each match."""

import re
from dataclasses import replace

from lsm_duck.catalog.discovery import known_sites
from lsm_duck.catalog.patterns import Disk
from lsm_duck.catalog.spec import MEMBER, Catalog, Source
from lsm_duck.core.errors import UserError


def is_ensemble(source: Source) -> bool:
    return any(MEMBER in path for path in source.every_path)


def with_members(catalog: Catalog) -> Catalog:
    """The catalog with each ensemble replaced by its members, named ENSEMBLE-MEMBER."""
    if not any(map(is_ensemble, catalog.models.values())):
        return catalog
    disk = Disk(catalog.path.parent)
    sites = known_sites(disk, catalog.observations, catalog.sites or ())
    models: dict[str, tuple[str, Source]] = {}
    for entry, source in catalog.models.items():
        found = {member for path in source.every_path for member in disk.members(path, sites)}
        members = {
            f"{entry}-{member}": replace(source, ensemble=entry, member=member)
            for member in sorted(found, key=_natural_order)
        }
        # An ensemble without members stays, to be reported like any path that matches nothing.
        for name, model in (members or {entry: source}).items():
            if name.casefold() in models:
                raise UserError(
                    f"{catalog.path}: `models` gives two models the name `{name}` (letter case "
                    "does not count). Rename the entry, or the member's files."
                )
            models[name.casefold()] = name, model
    return replace(catalog, models=dict(models.values()))


def _natural_order(member: str) -> tuple[str, str]:
    """Member 2 comes before member 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), member), member
