"""The loss flags of sql/macros/losses.sql, as Python reads them."""

from collections.abc import Sequence

import polars as pl
import pyarrow as pa

from lsm_duck.analysis.selections import SLOTS
from lsm_duck.core.variables import DEFAULT_FLUXES

# A model's slot in the batch, and one of its fluxes.
ModelFlux = tuple[int, str]


def flag_bit(slot: int, flux: str) -> int:
    return slot + SLOTS * DEFAULT_FLUXES.index(flux)


def judged_alike(
    judged: pa.ChunkedArray, series: Sequence[ModelFlux]
) -> dict[ModelFlux, ModelFlux]:
    """For each of `series`, the first that is judged on just the same rows.

    Most are, so judged timesteps need to be counted only once or a few times.
    """
    patterns = pl.Series(judged).unique().to_numpy()
    firsts: dict[bytes, ModelFlux] = {}
    return {
        each: firsts.setdefault((patterns >> flag_bit(*each) & 1).tobytes(), each)
        for each in series
    }


def count_column(name: str, slot: int, flux: str, alike: dict[ModelFlux, ModelFlux]) -> str:
    """Where a query puts `name`, such as `losses`, for one model and flux."""
    slot, flux = alike[slot, flux] if name == "n" else (slot, flux)
    return f"m{slot}_{flux}_{name}"
