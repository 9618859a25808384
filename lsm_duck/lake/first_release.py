"""What can be known of the origin of a lake of release 0.1.0, which recorded no digests."""

from pathlib import Path
from typing import Any

from lsm_duck.catalog.discovery import Inputs
from lsm_duck.catalog.spec import Catalog
from lsm_duck.lake.database import open_database, scan
from lsm_duck.lake.digests import SECOND, look_at


def recorded_settings(provenance: dict[str, Any], catalog: Catalog) -> dict[str, Any]:
    """It recorded the limits that it found, and only the roles that it could fill."""
    settings = {key: provenance[key] for key in ("analysis", "training", "filters")}
    from_data = {name: None for name, ends in catalog.analysis.limits.items() if ends is None}
    settings["analysis"]["limits"] |= from_data
    for role in ("benchmarks", "best", "empirical"):
        filled, wanted = provenance["roles"][role], getattr(catalog, role)
        allowed = catalog.empirical_models if role == "empirical" else wanted
        is_same = catalog.named.intersection(wanted) <= {*filled} <= {*allowed}
        settings[role] = list(wanted) if is_same else filled
    towers, models = (provenance["sources"][key] for key in ("observations", "models"))
    for source in (towers["met"], towers["flux"], *models.values()):
        source["paths"] = [source["pattern"]]
    # The files show which sites were chosen.
    sites = {"sites": catalog.sites and list(catalog.sites), "exclude": list(catalog.exclude)}
    return settings | provenance["sources"] | sites


def files_then_and_now(
    datasets: dict[str, list[str]], inputs: Inputs, lake: Path
) -> list[list[Any]]:
    """Rows of model, site, name, size and time. If every time differs, the project was copied."""
    if "inputs" not in datasets:
        return [[], []]
    table = scan(lake, datasets["inputs"])
    with open_database() as connection:
        query = f"select model, site, file, bytes, epoch(modified) from ({table})"
        before = connection.sql(query).fetchall()
    looks = ((model, site, file.name, look_at(file)) for model, site, file in inputs.uses())
    now = [(*use, look.size, look.modified_ns // SECOND) for *use, look in looks]
    is_copy = {*before}.isdisjoint(now)
    return [[row[:-1] if is_copy else row for row in rows] for rows in (before, now)]
