"""The fingerprints of one model minus those of another."""

import polars as pl
import pyarrow as pa

from lsm_duck.core.names import known_names
from lsm_duck.diagnosis.sources import Sources, chosen_model
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.templates import render


def difference_fingerprints(lake: Lake, a: str, b: str, flux: str) -> pl.DataFrame:
    """B minus A in each pixel, on their common timesteps: above 0, B is worse.

    `loss_ratio_change` is in points, and null where no timestep is judged. `absolute_error_change`
    is in the flux's unit. As in `fingerprints`, a bin is null where its driver is missing.
    There are no rows if one of the two lacks the flux.
    """
    (flux,) = known_names("flux", flux, lake.fluxes)
    a, b = chosen_model(lake, a), chosen_model(lake, b)
    sources = Sources(lake, [a, b])
    query = render("diagnosis/site_differences", lake.grid, flux=flux)

    def site_pixels(site: str) -> pa.Table:
        rows = read_table(sources.timesteps[site], ["cell", flux, f"{flux}_bar"])
        for name, model in (("a", a), ("b", b)):
            simulated = read_table(sources.simulations[model][site], [flux])
            rows = rows.append_column(name, simulated[flux])
        return select(query, site_rows=rows)

    pixels = pa.concat_tables(sources.each_site(site_pixels))
    pooling = render("diagnosis/differences", lake.grid, flux=flux)
    return pl.DataFrame(select(pooling, site_differences=pixels))
