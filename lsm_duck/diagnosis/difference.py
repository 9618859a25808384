"""The fingerprints of one model minus those of another."""

import polars as pl
import pyarrow as pa

from lsm_duck.analysis.study import Site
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
    a, b = chosen_model(lake, a), chosen_model(lake, b)
    contest = Sources(lake, b, [a], states_of=a, flux=flux).contest
    (flux,) = contest.fluxes
    query = render("diagnosis/site_differences", lake.grid, flux=flux)

    def site_pixels(site: Site) -> pa.Table:
        rows = read_table(site.timesteps, ["cell", flux, f"{flux}_bar"])
        for name, model in (("a", a), ("b", b)):
            rows = rows.append_column(name, read_table(site.simulations[model], [flux])[flux])
        return select(query, site_rows=rows)

    pixels = pa.concat_tables(contest.each(site_pixels, contest.sites))
    pooling = render("diagnosis/differences", lake.grid, flux=flux)
    return pl.DataFrame(select(pooling, site_differences=pixels))
