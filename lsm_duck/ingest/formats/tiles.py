"""Combine the tiles (patches, plant types) of one place into one series."""

from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lsm_duck.ingest.dialects import GRID_DIMENSIONS, SUMMED_TILES, TILE_WEIGHTS
from lsm_duck.ingest.formats.lookup import NameLookup
from lsm_duck.ingest.subject import Subject


class TiledFile(Protocol):
    path: Path
    subject: Subject
    names: NameLookup

    def dimensions(self, name: str) -> dict[str, int]: ...
    def by_tile(self, name: str, dimension: str) -> NDArray: ...


def combine(
    file: TiledFile, name: str, others: dict[str, int], summable: bool, chosen: str | None = None
) -> NDArray:
    """`others` are the dimensions beside time. What is not `summable` is the same on each tile.

    `chosen` takes the place of the source's `tiles`.
    """
    subject, shape = file.subject, show_shape(others)
    if len(others) > 1 or any(dimension.lower() in GRID_DIMENSIONS for dimension in others):
        problem = f"`{name}` is a grid of several points ({shape}). Extract the tower's point."
        raise subject.refusal(file.path, problem)
    (dimension,) = others
    rule = (chosen or rule_for(file, others)) if summable else "mean"
    if not rule:
        raise subject.refusal(
            file.path,
            f"`{name}` has {shape}. If these are several points, extract the tower's. If they are "
            "tiles, name the variable that holds their areas. Only tiles that are already "
            "weighted by area may be summed, and only tiles of equal area averaged.",
            *({"tiles": option} for option in ("NAME", "sum", "mean")),
        )
    values = file.by_tile(name, dimension)
    present = ~np.isnan(values)
    if rule.lower() in ("sum", "mean"):
        how = f"The {rule.lower()} of"
        weights = present / (1 if rule.lower() == "sum" else present.sum(1, keepdims=True).clip(1))
    else:
        how, weights = f"Weighted by `{rule}`:", _weights(file, rule, others)
    if summable:
        subject.note("info", f"{how} the tiles of `{name}` ({shape}).")
    # A tile that has no area is ignored. One that has area but no value leaves the step missing.
    total = (np.where(weights > 0, values, 0) * weights).sum(1)
    return np.where((weights > 0).any(1), total, np.nan)


def show_shape(sizes: dict[str, int]) -> str:
    return " × ".join(f"{size} `{dimension}`" for dimension, size in sizes.items())


def rule_for(file: TiledFile, others: dict[str, int]) -> str | None:
    if chosen := file.subject.settings.tiles:
        return chosen
    if next(iter(others)).lower() in SUMMED_TILES:
        return "sum"
    found = filter(None, map(file.names.find, TILE_WEIGHTS))
    return next((name for name in found if _lies_on(file, name, others)), None)


def _lies_on(file: TiledFile, name: str, others: dict[str, int]) -> bool:
    """By size, since JULES has its fractions on `type` and its fluxes on `tile`."""
    return [*file.dimensions(name).values()] == [*others.values()]


def _weights(file: TiledFile, rule: str, others: dict[str, int]) -> NDArray:
    name = file.names.find(rule)
    if not name or not _lies_on(file, name, others):
        problem = (
            f"`tiles: {rule}` is not sum, mean or a variable on the tiles. It has: {file.names}."
        )
        raise file.subject.refusal(file.path, problem)
    weights = np.nan_to_num(file.by_tile(name, next(iter(file.dimensions(name)))))
    totals = weights.sum(1)
    odd = totals[(totals != 0) & (np.abs(totals - 1) > 0.02)]
    if odd.size and not file.subject.settings.tiles:
        problem = (
            f"the weights in `{name}` add up to {odd[0]:.3g}, not 1. "
            "If that is meant, name them as the weights."
        )
        raise file.subject.refusal(file.path, problem, {"tiles": name})
    return weights
