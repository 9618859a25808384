"""The tables that say what a model's faults are, and what fixing them is worth."""

from lsm_duck.lake.tables.definition import FLUX, FLUX_UNIT, MODEL, SITE, Column, Table
from lsm_duck.lake.tables.losses import (
    JUDGED,
    LOSS_RATIO,
    LOSSES,
    MEAN_ERROR,
    PIXEL,
    PIXEL_EDGES,
    PIXEL_SITES,
)

RANK = Column("rank", "INTEGER", "The condition's place, from 1, in the order found")

ERROR_BUDGET = Table(
    "error_budget",
    "model, flux, site, component",
    "The parts of the mean squared error, which add up to it. Weight sites by n to pool them.",
    (
        MODEL,
        FLUX._replace(meaning="The flux, or `Qle+Qh` for those two together"),
        SITE,
        Column(
            "component",
            "VARCHAR",
            "bias, seasonal, daily, diurnal or rest; for `Qle+Qh`, available or partition",
        ),
        JUDGED,
        Column(
            "mse", "DOUBLE", "This part of the model's mean squared error", "the flux's, squared"
        ),
        Column(
            "best_mse", "DOUBLE", "The mean of the same for the best models", "the flux's, squared"
        ),
    ),
)

DAILY_PEAKS = Table(
    "daily_peaks",
    "model, flux, site",
    "When a flux peaks, by a 24-hour wave fitted to its mean day. NEE peaks when it is lowest.",
    (
        MODEL,
        FLUX,
        SITE,
        JUDGED,
        Column("observed_hour", "DOUBLE", "The tower's peak, in standard time", "h"),
        Column("simulated_hour", "DOUBLE", "The model's peak", "h"),
        Column("lag_minutes", "DOUBLE", "How much later the model peaks; below 0 is early", "min"),
    ),
)

CONDITIONS = Table(
    "conditions",
    "model, flux, rank",
    "Where a model's errors stand out from the best models', as `explain` gives it. "
    "Excess is its absolute error minus the mean of theirs.",
    (
        MODEL,
        FLUX,
        RANK,
        Column("words", "VARCHAR", "The condition in words"),
        Column("predicate", "VARCHAR", "The same in SQL, on `observations` and the model's states"),
        Column(
            "confirmed_on", "VARCHAR", "Tested on other `sites`, or `weeks` if under five have it"
        ),
        JUDGED._replace(meaning="Judged timesteps that meet it"),
        Column("n_sites", "INTEGER", "Sites at which it occurs"),
        Column("timesteps_pct", "DOUBLE", "Its share of the judged timesteps", "%"),
        Column(
            "excess_pct",
            "DOUBLE",
            "Its share of the excess, less what earlier ones hold. The total is that of the "
            "conditions, plus that of the other timesteps if it is positive. So a model that is "
            "better everywhere else has 100, however small the excess is",
            "%",
        ),
        Column(
            "concentration", "DOUBLE", "Its share of the excess over its share of the timesteps"
        ),
        Column("loss_ratio", "DOUBLE", "Share of its timesteps that are losses", "%"),
        Column("mean_error", "DOUBLE", "Simulated minus observed", FLUX_UNIT),
        Column("best_mean_error", "DOUBLE", "The same for the best models", FLUX_UNIT),
        Column("absolute_error", "DOUBLE", "The model's mean absolute error", FLUX_UNIT),
        Column("best_absolute_error", "DOUBLE", "The same for the best models", FLUX_UNIT),
        Column("inmv", "DOUBLE", "The model's unfiltered iNMV"),
        Column(
            "inmv_if_fixed",
            "DOUBLE",
            "Its iNMV if it gave the best models' mean wherever held_out_predicate is true",
        ),
        Column("held_out_predicate", "VARCHAR", "predicate, with thresholds chosen on other sites"),
    ),
)

CONDITION_BOUNDS = Table(
    "condition_bounds",
    "model, flux, rank, driver",
    "The thresholds of each condition: low < driver <= high.",
    (
        MODEL,
        FLUX,
        RANK,
        Column("driver", "VARCHAR", "A column of `observations`, or a state of the model"),
        Column("unit", "VARCHAR", "The unit in which it is stored; empty if that is not known"),
        Column("low", "DOUBLE", "NULL if there is no threshold on this side", "the driver's"),
        Column("high", "DOUBLE", "NULL if there is no threshold on this side", "the driver's"),
    ),
)

CONDITION_MEANS = Table(
    "condition_means",
    "model, flux, rank, kind, variable",
    "The model's mean states, and its mean errors in other fluxes, in and out of each condition.",
    (
        MODEL,
        FLUX,
        RANK,
        Column("kind", "VARCHAR", "state or error"),
        Column("variable", "VARCHAR", "The state, or the other flux"),
        Column("inside", "DOUBLE", "Its mean on the judged timesteps inside", "the variable's"),
        Column("outside", "DOUBLE", "Its mean on the other judged timesteps", "the variable's"),
    ),
)

CONDITION_FINGERPRINTS = Table(
    "condition_fingerprints",
    "model, flux, rank, x_variable, y_variable, x_bin, y_bin",
    "Fingerprints on each pair of a condition's drivers. If it has a third driver, they count "
    "only the timesteps within its thresholds on that one. "
    "A driver's bins hold about equal shares of all timesteps, and are split at the condition's "
    "thresholds. A bin includes its upper edge, and the outer edges are NULL.",
    (
        MODEL,
        FLUX,
        RANK,
        *PIXEL,
        *PIXEL_EDGES,
        JUDGED,
        LOSSES,
        LOSS_RATIO,
        MEAN_ERROR,
        Column("excess", "DOUBLE", "Mean absolute error, less that of the best models", FLUX_UNIT),
        PIXEL_SITES,
    ),
)

TABLES = (
    ERROR_BUDGET,
    DAILY_PEAKS,
    CONDITIONS,
    CONDITION_BOUNDS,
    CONDITION_MEANS,
    CONDITION_FINGERPRINTS,
)
