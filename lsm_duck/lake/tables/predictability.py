"""The tables of Haughton's experiments."""

from lsm_duck.lake.tables.definition import (
    FLUX,
    FLUX_UNIT,
    MEAN_RANK,
    METRIC,
    METRIC_GROUP,
    SITE,
    Column,
    Table,
)
from lsm_duck.lake.tables.scores import N_SITES

MODEL = Column("model", "VARCHAR", "The model, in Haughton's naming scheme")
POSITION = Column("position", "INTEGER", "The model's place in its contest, simplest first, from 1")
CLUSTERS = Column("clusters", "INTEGER", "Number of clusters; NULL for a linear model")
BASELINE = Column("baseline", "BOOLEAN", "The model is there for reference")
FAILURE = Column("failure", "VARCHAR", "Why the model could not be trained; it then has no rank")
RANKED = (FLUX, METRIC_GROUP, MEAN_RANK, N_SITES, FAILURE)

CLUSTER_SWEEP = Table(
    "cluster_sweep",
    "model, flux, metric_group",
    "Ranks of the model on SWdown, Tair and RH as its clusters go from 27 to 2187.",
    (MODEL, POSITION, CLUSTERS, *RANKED),
)

VARIABLE_SWEEP = Table(
    "variable_sweep",
    "variable, model, flux, metric_group",
    "Ranks with one added input. Each input is a contest of its own with four baselines.",
    (
        Column("variable", "VARCHAR", "The added input: L, W, R, dT or dQ"),
        MODEL,
        POSITION,
        BASELINE,
        CLUSTERS,
        *RANKED,
    ),
)

LAG_SWEEP = Table(
    "lag_sweep",
    "variable, model, flux, metric_group",
    "Ranks with one added lagged mean. Each variable's 13 lags are a contest with the baselines.",
    (
        Column("variable", "VARCHAR", "The lagged variable: S, T, H, W, R, L or Q"),
        MODEL,
        POSITION,
        BASELINE,
        Column("lag", "VARCHAR", "The window, from 30min to 180d; NULL for a baseline"),
        Column("lag_hours", "DOUBLE", "The same window as a number", "h"),
        *RANKED,
    ),
)

CORRELATIONS = Table(
    "correlations",
    "x, y",
    "Correlations between the fluxes and the candidate inputs, over all sites' measured timesteps.",
    (
        Column("x", "VARCHAR", "A flux, or an input in Haughton's naming scheme"),
        Column("y", "VARCHAR", "Likewise; each pair is there both ways round"),
        Column("x_position", "INTEGER", "The place of x in the matrix, from 1"),
        Column("y_position", "INTEGER", "The place of y"),
        Column("correlation", "DOUBLE", "Pearson's; NULL if either is absent or constant"),
        Column("n", "BIGINT", "Timesteps at which both are measured"),
    ),
)

ENSEMBLE_RANKS = Table(
    "ensemble_ranks",
    "model, flux, metric_group",
    "Ranks within Haughton's ensemble of eight.",
    (MODEL, POSITION, *RANKED),
)

ENSEMBLE_METRICS = Table(
    "ensemble_metrics",
    "model, flux, metric",
    "The same ensemble by metric, over the sites at which all its models have a value.",
    (
        MODEL,
        POSITION,
        FLUX,
        METRIC,
        Column("mean_value", "DOUBLE", "Mean over sites; for mbe, of its size", "the metric's"),
        Column(
            "relative",
            "DOUBLE",
            "mean_value against STH_km27's: 0 is the same, 1 the best model, -1 the worst",
        ),
        MEAN_RANK._replace(meaning="Mean rank over sites; 1 is best"),
        N_SITES,
        FAILURE,
    ),
)

FLUX_DISTRIBUTIONS = Table(
    "flux_distributions",
    "site, flux, value",
    "Each site's observed fluxes as a histogram from their 5th to their 95th percentile.",
    (
        SITE,
        FLUX,
        Column("value", "DOUBLE", "The middle of the bin", FLUX_UNIT),
        Column("density", "DOUBLE", "Share of the site's timesteps per unit of the flux"),
        Column("site_mean", "DOUBLE", "The site's mean flux, untrimmed", FLUX_UNIT),
    ),
)

GREEDY_ENSEMBLE = Table(
    "greedy_ensemble",
    "model, flux",
    "An ensemble chosen one model at a time, so that their errors are as unlike as possible.",
    (
        MODEL,
        POSITION._replace(meaning="The order of choosing, from 1"),
        Column("reason", "VARCHAR", "Why it was chosen"),
        Column(
            "error_correlation",
            "DOUBLE",
            "Correlation of its errors with earlier members', averaged over them and the fluxes",
        ),
        FLUX,
        MEAN_RANK._replace(meaning="Mean rank within this ensemble, over sites and all metrics"),
        N_SITES,
    ),
)

TABLES = (
    CLUSTER_SWEEP,
    VARIABLE_SWEEP,
    LAG_SWEEP,
    CORRELATIONS,
    ENSEMBLE_RANKS,
    ENSEMBLE_METRICS,
    FLUX_DISTRIBUTIONS,
    GREEDY_ENSEMBLE,
)
