"""The part of a lake that a model and its rivals are judged on."""

from collections.abc import Sequence
from dataclasses import replace

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsm_duck.analysis.contest import Contest
from lsm_duck.analysis.expressions import check_condition
from lsm_duck.analysis.lake_sites import lake_sites
from lsm_duck.analysis.site_columns import tower_columns
from lsm_duck.analysis.study import Settings
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import Names, known_names, mentioned
from lsm_duck.core.text import printable
from lsm_duck.lake.database import cause_of, select
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.tables.inputs import state_columns
from lsm_duck.lake.templates import render

# Each thread holds one site in memory, and more than a few only queue for the interpreter.
MOST_THREADS = 4


def chosen_model(lake: Lake, name: str) -> str:
    return known_names("model", name, lake.roles["evaluated"] + lake.roles["empirical"])[0]


class Scope:
    """`contest` is at the sites that have all the models, and `everywhere` the same at all."""

    def __init__(
        self,
        lake: Lake,
        model: str,
        rivals: Sequence[str],
        states_of: str,
        flux: Names | None = None,
        where: str | None = None,
    ) -> None:
        named = known_names("flux", flux or lake.fluxes, lake.fluxes)
        if not {"observations", "timesteps", "simulations"} <= lake.datasets.keys():
            fix = (
                "Ask for a bundle that was exported with --timesteps."
                if lake.is_bundle
                else "Run `lsm-duck build scores fingerprints`."
            )
            raise UserError(f"{lake.folder} lacks the timestep tables that this needs. {fix}")
        if lake.states.get(states_of):
            lake.require("states")
        models = [model, *rivals]
        sites = list(lake_sites(lake, lake.places, {*models, *lake.roles["benchmarks"]}))
        for name in models:
            if not any(name in site.simulations for site in sites):
                raise UserError(f"{lake.folder} has no timesteps of `{printable(name)}`.")
        self.everywhere = Contest(
            Settings.of_lake(lake.provenance, lake.roles),
            sites,
            model,
            rivals,
            [name for name in lake.fluxes if name in named],
            states_of,
            threads=min(MOST_THREADS, pa.cpu_count()),
        )
        states = [
            each for each in state_columns(lake.contents) if each.name in self.everywhere.states
        ]
        # Those that --where and --by may name.
        self.columns = {each.name: each for each in (*tower_columns(lake.contents), *states)}
        if where is not None:
            self.everywhere = replace(self.everywhere, only=self._meeting(where))
        self.contest = self.everywhere.where_all_ran()
        if not self.contest.sites:
            raise UserError(printable(f"There is no site that has all of: {', '.join(models)}."))

    def _meeting(self, where: str) -> dict[str, NDArray[np.bool_]]:
        contest, names = self.everywhere, ["time", *mentioned(where, self.columns)]
        query = render("analysis/weather_filters", filters=[("where", where)])
        if not (reason := check_condition(where, self.columns.values())):
            try:
                flags = contest.each_site(
                    lambda rows: select(query, observations=rows.table(names))[0].to_numpy()
                )
                return dict(zip((site.name for site in contest.sites), flags, strict=True))
            except duckdb.Error as error:
                reason = cause_of(error)
        raise UserError(
            f"--where cannot be used: {reason}\nWrite a condition on the columns of "
            "`observations`, igbp or a state, such as \"igbp = 'GRA' and SWdown > 10\"."
        )

    def observed(self, flux: str) -> int:
        """The timesteps of this flux that all the towers have, of those that were asked for."""
        return sum(self.everywhere.each_site(lambda r: int((~np.isnan(r.observed(flux))).sum())))
