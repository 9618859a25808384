"""The tables that hold what was read."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lsm_duck.core.variables import DERIVED, FORCING, MEANINGS, UNITS
from lsm_duck.lake.tables.definition import MODEL, SITE, TIME, Column, Contents, Table


def _physical(names: tuple[str, ...]) -> tuple[Column, ...]:
    return tuple(Column(name, "FLOAT", MEANINGS[name], UNITS[name]) for name in names)


IGBP = Column("igbp", "VARCHAR", "IGBP vegetation type, such as GRA")

SITES = Table(
    "sites",
    "site",
    "The towers.",
    (
        SITE,
        Column("latitude", "DOUBLE", "Latitude", "degrees north"),
        Column("longitude", "DOUBLE", "Longitude", "degrees east"),
        IGBP,
        Column("canopy_height", "DOUBLE", "Canopy height", "m"),
        Column("step_seconds", "INTEGER", "Length of a timestep", "s"),
        Column("first_time", "TIMESTAMP", "Start of the first timestep"),
        Column("last_time", "TIMESTAMP", "Start of the last timestep"),
        Column("timesteps", "BIGINT", "Timesteps in the record"),
        Column("source", "VARCHAR", "The data set that the files come from"),
        Column("licence", "VARCHAR", "The licence that the files state"),
        Column(
            "utc_offset", "DOUBLE", "How far local standard time is ahead of UTC, if known", "h"
        ),
    ),
)


class Place(NamedTuple):
    """What derived drivers and filters need of a row of `sites`."""

    latitude: float | None
    igbp: str | None
    step_seconds: int

    @classmethod
    def of(cls, tower: Mapping[str, Any]) -> "Place":
        return cls(*(tower[name] for name in cls._fields))


def observations(contents: Contents) -> Table:
    return Table(
        "observations",
        "site, time",
        "Weather and fluxes at the towers, after repairs and the catalog's `closure`, "
        "and the drivers derived from them.",
        (
            SITE,
            TIME,
            *_physical(FORCING + contents.fluxes),
            *(
                Column(f"{name}_measured", "BOOLEAN", f"{name} was measured, not gap-filled")
                for name in FORCING + contents.fluxes
            ),
            *_physical(tuple(DERIVED)),
            *(
                Column(name, "FLOAT", "A driver from the catalog's `derived`")
                for name in contents.derived
                if name not in DERIVED
            ),
        ),
        partitions=("site",),
    )


DATA_QUALITY = Table(
    "data_quality",
    "site, variable",
    "How much of each record is there, and how much of it was measured.",
    (
        SITE,
        Column("variable", "VARCHAR", "A column of `observations`, or `all` for all at once"),
        Column("present_pct", "DOUBLE", "Share of timesteps with a value", "%"),
        Column("measured_pct", "DOUBLE", "Share of timesteps with a measured value", "%"),
    ),
)


def simulations(contents: Contents) -> Table:
    return Table(
        "simulations",
        "model, site, time",
        "Model output on the tower's time axis, trained models included.",
        (MODEL, SITE, TIME, *_physical(contents.fluxes)),
        partitions=("model", "site"),
    )


def state_columns(contents: Contents) -> tuple[Column, ...]:
    meaning = "A state, in the unit of the model's files; NULL for a model that lacks it"
    return tuple(Column(name, "FLOAT", meaning) for name in contents.states)


def states(contents: Contents) -> Table:
    return Table(
        "states",
        "model, site, time",
        "The models' own variables, with a column for each name under their `states`.",
        (MODEL, SITE, TIME, *state_columns(contents)),
        partitions=("model", "site"),
    )


MODELS = Table(
    "models",
    "model",
    "Each model's roles.",
    (
        MODEL,
        Column("evaluated", "BOOLEAN", "It is under test, and not an empirical model"),
        Column("benchmark", "BOOLEAN", "It is one of the models that set the scale of the score"),
        Column("best", "BOOLEAN", "It is one of the best empirical models, which define a loss"),
        Column("trained", "BOOLEAN", "The build trained it; otherwise it was read from files"),
        Column("ensemble", "VARCHAR", "The ensemble that it is a member of, if any"),
        Column("member", "VARCHAR", "What {member} stands for in this model's path"),
    ),
)

INPUTS = Table(
    "inputs",
    "model, site, file",
    "The files that the lake was built from.",
    (
        MODEL._replace(meaning="The model's name; NULL for a tower's file"),
        SITE,
        Column("file", "VARCHAR", "The file's name, without its folder"),
        Column("bytes", "BIGINT", "Its size", "bytes"),
        Column("modified", "TIMESTAMP", "When the file was last changed, in UTC, as of the build"),
    ),
)

FINDINGS = Table(
    "findings",
    "finding",
    "Repairs made to the inputs, and anything else worth knowing about them.",
    (
        Column("severity", "VARCHAR", "warning or info"),
        MODEL._replace(meaning="The model concerned, if any"),
        SITE._replace(meaning="The site concerned, if any"),
        Column("variable", "VARCHAR", "The variable concerned, if any"),
        Column("message", "VARCHAR", "What was found, and what was done about it"),
    ),
)

TABLES = (SITES, observations, DATA_QUALITY, simulations, states, MODELS, INPUTS, FINDINGS)
