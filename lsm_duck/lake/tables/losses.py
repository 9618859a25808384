"""The tables that say where a model loses."""

from lsm_duck.core.variables import UNITS
from lsm_duck.lake.tables.definition import (
    CELL,
    FLUX,
    FLUX_UNIT,
    MODEL,
    SITE,
    TIME,
    Column,
    Contents,
    Table,
)

JUDGED = Column("n", "BIGINT", "Judged timesteps: the tower, model and best models have a value")
LOSSES = Column("losses", "BIGINT", "Those at which the model is worse than every best model")
LOSS_RATIO = Column("loss_ratio", "DOUBLE", "100 × losses / n", "%")
MEAN_ERROR = Column("mean_error", "DOUBLE", "Mean of simulated − observed", FLUX_UNIT)
PIXEL_SITES = Column("n_sites", "INTEGER", "Sites that contribute")
PAIR = (
    Column("x_variable", "VARCHAR", "The first driver"),
    Column("y_variable", "VARCHAR", "The second driver"),
)
PIXEL = (
    *PAIR,
    Column("x_bin", "INTEGER", "The first driver's bin, from 0; NULL where it is missing"),
    Column("y_bin", "INTEGER", "The second driver's bin, likewise"),
)
PIXEL_EDGES = tuple(
    Column(f"{axis}_{side}", "DOUBLE", f"{word} edge of {axis}_bin", "the driver's")
    for axis in "xy"
    for side, word in (("low", "Lower"), ("high", "Upper"))
)
RESAMPLED = Column(
    "resampled", "VARCHAR", "What was resampled: sites, or weeks if under five sites"
)

ERRORS = Table(
    "errors",
    "model, flux, site, time",
    "Every scored timestep at which both the tower and the model have a value.",
    (
        MODEL,
        FLUX,
        SITE,
        TIME,
        Column("observed", "FLOAT", "The tower's flux", FLUX_UNIT),
        Column("simulated", "FLOAT", "The model's flux", FLUX_UNIT),
        Column("error", "DOUBLE", "simulated − observed", FLUX_UNIT),
        CELL,
        Column(
            "is_loss",
            "BOOLEAN",
            "The error is larger than every best empirical model's; "
            "NULL where one of them has no value, and for empirical models",
        ),
    ),
)


def loss_cells(contents: Contents) -> Table:
    bins = (
        Column(f"{driver}_bin", "INTEGER", f"Bin of {driver}, from 0; NULL where it is missing")
        for driver in contents.cell_drivers
    )
    return Table(
        "loss_cells",
        "model, flux, cell",
        "Losses in each kind of weather, over all sites.",
        (MODEL, FLUX, CELL, *bins, JUDGED, LOSSES, LOSS_RATIO),
    )


FINGERPRINTS = Table(
    "fingerprints",
    "model, flux, x_variable, y_variable, x_bin, y_bin",
    "Losses on two drivers at a time. The outer bins also hold values beyond their edges.",
    (
        MODEL,
        FLUX,
        *PIXEL,
        *PIXEL_EDGES,
        JUDGED,
        LOSSES,
        LOSS_RATIO,
        MEAN_ERROR,
        PIXEL_SITES,
    ),
)

COMBINED_FINGERPRINTS = Table(
    "combined_fingerprints",
    "flux, x_variable, y_variable, x_bin, y_bin",
    "All the models' fingerprints in one, and how common each pixel's weather is.",
    (
        FLUX,
        *PIXEL,
        *PIXEL_EDGES,
        Column("n_models", "INTEGER", "Evaluated models with a judged timestep here"),
        LOSS_RATIO._replace(meaning="Root mean square of the models' loss ratios"),
        JUDGED._replace(meaning="Judged timesteps of the model that has most here"),
        Column("timesteps_pct", "DOUBLE", "n as a share of the whole fingerprint", "%"),
    ),
)

FINGERPRINT_INTERVALS = Table(
    "fingerprint_intervals",
    "model, flux, x_variable, y_variable, x_bin, y_bin",
    "95 % intervals of the fingerprints' loss ratios. NULL where one site, or one week, holds "
    "all of a pixel's timesteps.",
    (
        MODEL,
        FLUX,
        *PIXEL,
        Column("loss_ratio_low", "DOUBLE", "Lower end", "%"),
        Column("loss_ratio_high", "DOUBLE", "Upper end", "%"),
        RESAMPLED,
    ),
)

EDGES = Table(
    "edges",
    "model, flux, x_variable, y_variable",
    "Whether a model loses more in rare weather (the edge) than in common weather (the centre).",
    (
        MODEL,
        FLUX,
        *PAIR,
        Column("edge_n", "BIGINT", "Timesteps in the rarest pixels, which hold at most 5 %"),
        Column("edge_loss_ratio", "DOUBLE", "Their loss ratio", "%"),
        Column("centre_n", "BIGINT", "Timesteps in the commonest pixels, which hold at least half"),
        Column("centre_loss_ratio", "DOUBLE", "Their loss ratio", "%"),
    ),
)

SIMILARITY = Table(
    "similarity",
    "model, flux, other_model, other_flux",
    "How alike fingerprints are, between models for one flux and between one model's fluxes.",
    (
        MODEL,
        FLUX,
        Column("other_model", "VARCHAR", "The model compared with"),
        Column("other_flux", "VARCHAR", "The flux compared with"),
        Column("pixels", "BIGINT", "Pixels of all driver pairs with 30 timesteps or more in both"),
        Column("correlation", "DOUBLE", "Pearson correlation of the loss ratios in those pixels"),
        Column("mean_difference", "DOUBLE", "Mean absolute difference of the loss ratios", "%"),
    ),
)

TABLES = (
    ERRORS,
    loss_cells,
    FINGERPRINTS,
    COMBINED_FINGERPRINTS,
    FINGERPRINT_INTERVALS,
    EDGES,
    SIMILARITY,
)


def timesteps(contents: Contents) -> Table:
    return Table(
        "timesteps",
        "site, time",
        "What every model is judged against. Joined to `simulations`, it gives `errors`.",
        (
            SITE,
            TIME,
            CELL,
            *(
                Column(f, "FLOAT", f"Observed {f}, where it is scored", UNITS[f])
                for f in contents.fluxes
            ),
            *(
                Column(f"{f}_bar", "DOUBLE", "Largest absolute error of the best models", UNITS[f])
                for f in contents.fluxes
            ),
        ),
        partitions=("site",),
    )


def cell_counts(contents: Contents) -> Table:
    return Table(
        "cell_counts",
        "model, cell",
        "`loss_cells` with the fluxes side by side.",
        (
            MODEL,
            CELL,
            *(
                column._replace(name=f"{flux}_{column.name}", type="INTEGER")
                for flux in contents.fluxes
                for column in (JUDGED, LOSSES)
            ),
        ),
        partitions=("model",),
    )
