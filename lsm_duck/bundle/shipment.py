"""The models and sites that go into a bundle, and what that means for each table."""

import polars as pl

from lsm_duck.analysis.selections import loss_ratio_filter
from lsm_duck.bundle.privacy import Redactor
from lsm_duck.catalog.spec import MEAN_MODEL
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import Names, known_names, mentioned
from lsm_duck.core.text import printable
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.tables import definitions, faults, predictability
from lsm_duck.lake.tables.definition import state_names

MODEL_COLUMNS = ("model", "other_model", "evaluated", "benchmark")
# The role whose members every row of a table is computed from. A table that is not listed may
# rest on anything, so it goes out only when nothing is left out.
RESTS_ON: dict[str, str | None] = {
    **dict.fromkeys(("sites", "data_quality", "models", "inputs", "findings", "metrics")),
    **dict.fromkeys(("observations", "simulations", "states", "timesteps")),
    **dict.fromkeys(
        ("scores", "site_scores", "controls", "score_intervals", "head_to_head"), "benchmarks"
    ),
    **dict.fromkeys(("benchmark_scores", "score_terms"), "benchmarks"),
    **dict.fromkeys(("fingerprints", "combined_fingerprints", "fingerprint_intervals"), "best"),
    **dict.fromkeys(("loss_cells", "edges", "similarity"), "best"),
    **dict.fromkeys((table.name for table in faults.TABLES), "best"),
    **dict.fromkeys(("ranks", "metric_ranks"), "empirical"),
    **dict.fromkeys((table.name for table in predictability.TABLES), "empirical"),
}
MEMBER = {"benchmarks": "a benchmark", "best": "a best model", "empirical": "an empirical model"}


class Shipment:
    def __init__(
        self,
        lake: Lake,
        all_sites: list[str],
        models: Names,
        without: Names,
        sites: Names,
    ) -> None:
        self.withheld_models = _withheld_models(lake.roles, models, without)
        sites = known_names("site", sites, all_sites)
        self.sites = [site for site in all_sites if site in sites or not sites]
        self.withheld_sites = {*all_sites} - {*self.sites}
        # The roles that lose a member.
        self.broken = {
            role for role, names in lake.roles.items() if self.withheld_models & {*names}
        }
        self.roles = {
            role: [name for name in names if name not in self.withheld_models]
            for role, names in lake.roles.items()
        }
        # With fewer members these would define another scale, and other losses.
        self.roles |= {role: [] for role in self.broken & {"benchmarks", "best"}}
        self.models = self.roles["evaluated"] + self.roles["empirical"]
        self.redactor = Redactor(
            self.models + self.sites, self.withheld_models | self.withheld_sites
        )
        self.states = {model: own for model, own in lake.states.items() if model in self.models}
        contents = lake.contents._replace(states=state_names(self.states))
        self.withheld_states = {*lake.contents.states} - {*contents.states}
        self.definitions = definitions(contents)
        # Loss-ratio filters pool their cells over all sites.
        self.has_loss_filters = not self.withheld_sites and "best" not in self.broken
        thresholds = () if self.has_loss_filters else lake.provenance["analysis"]["thresholds"]
        filters = lake.provenance.get("filters", {})
        self.withheld_filters = {loss_ratio_filter(each).filter for each in thresholds} | {
            *filter(self.redactor.mentions_withheld, filters),
            *(name for name, text in filters.items() if mentioned(text, self.withheld_states)),
        }

    def objection(self, table: str) -> str | None:
        """Why no row of the table can go out, if none can."""
        if table not in RESTS_ON:
            is_partial = self.withheld_models or self.withheld_sites
            return "may rest on a model or site that was left out" if is_partial else None
        role = RESTS_ON[table]
        return f"rests on {MEMBER[role]} that was left out" if role in self.broken else None

    def keeps(self, model: str | None, site: str | None) -> bool:
        return model not in self.withheld_models and site not in self.withheld_sites

    def rows(self, table: str, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows that may go out, as they may."""
        models = self.withheld_models | ({MEAN_MODEL} if "evaluated" in self.broken else set())
        withheld = dict.fromkeys(MODEL_COLUMNS, models) | {"filter": self.withheld_filters}
        withheld |= dict.fromkeys(("variable", "x_variable", "y_variable"), self.withheld_states)
        for column, names in withheld.items():
            if names and rows.schema.get(column) == pl.String:
                rows = rows.filter(~pl.col(column).is_in(names).fill_null(False))
        if self.withheld_sites and "site" in rows.columns:
            rows = self._at_sites(table, rows)
        if table == "conditions" and "benchmarks" in self.broken:
            rows = rows.with_columns(inmv=None, inmv_if_fixed=None)
        if table == "models":
            rows = rows.with_columns(
                pl.col("benchmark") & bool(self.roles["benchmarks"]),
                pl.col("best") & bool(self.roles["best"]),
            )
        return self.redactor.rows(rows)

    def _at_sites(self, table: str, rows: pl.DataFrame) -> pl.DataFrame:
        site = pl.col("site")
        if table != "findings":
            return rows.filter(site.is_in(self.sites))
        label = (
            pl.when(site.is_null()).then(pl.lit("Before sites were chosen: ")).otherwise(pl.lit(""))
        )
        return rows.filter(site.is_in(self.sites) | site.is_null()).with_columns(
            message=label + pl.col("message")
        )


def _withheld_models(roles: dict[str, list[str]], models: Names, without: Names) -> set[str]:
    known = roles["evaluated"] + roles["empirical"]
    models, without = known_names("model", models, known), known_names("model", without, known)
    if both := sorted({*models} & {*without}):
        raise UserError(f"`{printable(both[0])}` is both chosen and left out. Name it once.")
    return {*without, *(name for name in roles["evaluated"] if models and name not in models)}
