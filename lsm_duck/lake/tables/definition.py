"""What a table is, and the columns that many tables share."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lsm_duck.catalog.spec import Catalog
from lsm_duck.core.variables import DEFAULT_FLUXES, DERIVED, PAPER_LIMITS

# A row, by column name.
Record = Mapping[str, object]


class Column(NamedTuple):
    name: str
    # As DuckDB names it: VARCHAR, BOOLEAN, INTEGER, BIGINT, FLOAT, DOUBLE or TIMESTAMP.
    type: str
    meaning: str
    unit: str = ""


class Table(NamedTuple):
    name: str
    grain: str
    meaning: str
    columns: tuple[Column, ...]
    # Columns that a lake keeps in folder names, such as `site=AU-Lit`.
    partitions: tuple[str, ...] = ()


class Contents(NamedTuple):
    """The settings that a lake's columns depend on. A table that varies is a function of them."""

    fluxes: tuple[str, ...] = DEFAULT_FLUXES
    # The drivers whose bins make up a cell.
    cell_drivers: tuple[str, ...] = tuple(PAPER_LIMITS)
    # The default derived drivers, and then the user's own.
    derived: tuple[str, ...] = tuple(DERIVED)
    # Those of all the models.
    states: tuple[str, ...] = ()

    @classmethod
    def of(cls, catalog: Catalog) -> "Contents":
        analysis, derived = catalog.analysis, (*DERIVED, *catalog.derived)
        return cls(analysis.fluxes, tuple(analysis.limits), derived, state_names(catalog.states))


def state_names(by_model: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for own in by_model.values() for name in own))


DEFAULT_CONTENTS = Contents()

FLUX_UNIT = "the flux's"

MODEL = Column("model", "VARCHAR", "The model's name in the catalog")
SITE = Column("site", "VARCHAR", "The tower's name")
FLUX = Column("flux", "VARCHAR", "The flux, such as Qle")
TIME = Column("time", "TIMESTAMP", "Start of the timestep, in the site's standard time")
CELL = Column("cell", "BIGINT", "The kind of weather: every driver's bin, as one number")
FILTER = Column("filter", "VARCHAR", "Which timesteps were kept; `none` keeps all")
METRIC = Column("metric", "VARCHAR", "The metric's name")
METRIC_GROUP = Column("metric_group", "VARCHAR", "all, common, extremes or distribution")
MEAN_RANK = Column("mean_rank", "DOUBLE", "Mean rank over sites and metrics; 1 is best")
