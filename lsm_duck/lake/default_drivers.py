"""The default derived drivers. A build stores them; a lake of release 0.1.0 gets them when read."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lsm_duck.core.variables import DERIVED
from lsm_duck.lake.database import select
from lsm_duck.lake.tables.inputs import Place
from lsm_duck.lake.templates import render

if TYPE_CHECKING:
    import pyarrow as pa

_QUERY = "derived/defaults"


def default_drivers(rain: "pa.Table", place: Place) -> "pa.Table":
    """From one site's `time` and `Precip`, row for row."""
    latitude, step = (
        "null" if place.latitude is None else float(place.latitude),
        int(place.step_seconds),
    )
    query = render(_QUERY, one_site=True, latitude=latitude, step_seconds=step, kept=())
    return select(query, observations=rain)


def read_observations(file: Path, columns: Sequence[str], place: Place) -> "pa.Table":
    """Of one site, in a lake of any release."""
    from lsm_duck.lake.parquet import read_table

    rows = read_table(file, columns)
    if lacking := [name for name in columns if name in DERIVED.keys() - rows.column_names]:
        drivers = default_drivers(read_table(file, ["time", "Precip"]), place)
        names = rows.column_names + lacking
        return rows.from_arrays(rows.columns + drivers.select(lacking).columns, names)
    return rows


def view_with_default_drivers(observations: str, sites: str, columns: Iterable[str]) -> str:
    """A query for these columns of the query `observations`, with the drivers beside them."""
    query = render(
        _QUERY, one_site=False, latitude="latitude", step_seconds="step_seconds", kept=columns
    )
    joined = f"from ({observations}) left join ({sites}) using (site)"
    return f"with observations as not materialized ({joined}) select * from (\n{query}\n)"
