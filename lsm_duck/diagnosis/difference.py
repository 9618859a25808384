"""The fingerprints of one model minus those of another."""

import polars as pl
import pyarrow as pa

from lsm_duck.analysis.queries import axes_in
from lsm_duck.analysis.site_columns import read_columns
from lsm_duck.analysis.study import Site
from lsm_duck.diagnosis.scope import Scope, chosen_model
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.templates import render


def difference_fingerprints(lake: Lake, a: str, b: str, flux: str) -> pl.DataFrame:
    """B minus A in each pixel, on their common timesteps: above 0, B is worse.

    `loss_ratio_change` is in points, and null where no timestep is judged. `absolute_error_change`
    is in the flux's unit. As in `fingerprints`, a bin is null where its driver is missing.
    There are no rows if one of the two lacks the flux. States are A's.
    """
    a, b = chosen_model(lake, a), chosen_model(lake, b)
    contest = Scope(lake, b, [a], states_of=a, flux=flux).contest
    (flux,) = contest.fluxes
    pairs = contest.settings.pairs_of(a)
    grid, axes = lake.grid._replace(pairs=tuple(pairs)), axes_in(pairs, contest.settings)
    query = render("diagnosis/site_differences", grid, flux=flux, axes_used=axes)

    def site_pixels(site: Site) -> pa.Table:
        rows = read_table(site.timesteps, ["cell", flux, f"{flux}_bar"])
        for name, model in (("_a", a), ("_b", b)):
            rows = rows.append_column(name, read_table(site.simulations[model], [flux])[flux])
        for name in axes:
            rows = rows.append_column(name, read_columns(site, [name], a)[0])
        return select(query, site_rows=rows)

    pixels = pa.concat_tables(contest.each(site_pixels, contest.sites))
    pooling = render("diagnosis/differences", grid, flux=flux)
    return pl.DataFrame(select(pooling, site_differences=pixels))
