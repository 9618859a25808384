"""The tables that say how well a model does."""

from lsm_duck.lake.tables.definition import (
    FILTER,
    FLUX,
    MEAN_RANK,
    METRIC,
    METRIC_GROUP,
    MODEL,
    SITE,
    Column,
    Table,
)
from lsm_duck.lake.tables.losses import RESAMPLED

INMV = Column(
    "inmv",
    "DOUBLE",
    "Independent normalised metric value: 0 is level with the best benchmark, 1 with the worst",
)
INMV_MEDIAN = Column("inmv_median", "DOUBLE", "Median of the terms whose mean is inmv")
REMOVED = Column("removed_pct", "DOUBLE", "Share of the model's timesteps that were dropped", "%")
IMPROVEMENT = Column("improvement_pct", "DOUBLE", "Fall in inmv, relative to filter `none`", "%")
N_SITES = Column("n_sites", "INTEGER", "Sites that count")
COVERAGE = Column(
    "coverage_pct",
    "DOUBLE",
    "Share of all towers' observed timesteps that the model has, before any filter",
    "%",
)
BENCHMARK = Column("benchmark", "VARCHAR", "The benchmark's name")
EVALUATED = Column(
    "evaluated",
    "VARCHAR",
    "The evaluated model that was ranked among the empirical ones, "
    "`mean of models` for their mean, or NULL for the empirical models alone",
)

METRICS = Table(
    "metrics",
    "model, flux, site, filter, metric",
    "Each model's metrics at each site.",
    (
        MODEL,
        FLUX,
        SITE,
        FILTER,
        METRIC,
        Column("value", "DOUBLE", "NULL where it is undefined", "the metric's"),
        Column("n", "BIGINT", "Timesteps scored"),
    ),
)

SCORES = Table(
    "scores",
    "model, flux, filter",
    "Each model's score, iNMV. Lower is better. Read a filtered score beside its `controls`.",
    (MODEL, FLUX, FILTER, INMV, INMV_MEDIAN, REMOVED, IMPROVEMENT, N_SITES, COVERAGE),
)

BENCHMARK_SCORES = Table(
    "benchmark_scores",
    "model, flux, benchmark",
    "Each benchmark's unfiltered iNMV on one evaluated model's sites and timesteps.",
    (MODEL, FLUX, BENCHMARK, INMV, INMV_MEDIAN, N_SITES, COVERAGE),
)

SITE_SCORES = Table(
    "site_scores",
    "model, flux, site",
    "Unfiltered iNMV at each site.",
    (
        MODEL,
        FLUX,
        SITE,
        INMV,
        Column("terms", "INTEGER", "Metrics that count, out of seven"),
        Column("n", "BIGINT", "Timesteps scored"),
    ),
)

SCORE_TERMS = Table(
    "score_terms",
    "model, flux, site, metric",
    "The terms whose mean is an evaluated model's unfiltered iNMV.",
    (
        MODEL,
        FLUX,
        SITE,
        METRIC,
        Column("term", "DOUBLE", "The metric, scaled from the best benchmark (0) to the worst (1)"),
        Column("value", "DOUBLE", "The model's metric", "the metric's"),
        Column(
            "span",
            "DOUBLE",
            "The gap between those two benchmarks. A small one makes a large term",
            "the metric's",
        ),
    ),
)

CONTROLS = Table(
    "controls",
    "model, flux, filter, control",
    "Scores that show how much of a filter's gain is real. Compare them with filter `none`.",
    (
        MODEL,
        FLUX,
        FILTER,
        Column("control", "VARCHAR", "like_for_like, shuffled or held_out"),
        INMV,
        INMV_MEDIAN,
        REMOVED,
        IMPROVEMENT,
        N_SITES,
        Column(
            "alone_pct",
            "DOUBLE",
            "Share of judged timesteps that are alone in their cell; loss-ratio filters only",
            "%",
        ),
    ),
)

SCORE_INTERVALS = Table(
    "score_intervals",
    "model, flux, filter",
    "95 % intervals of the evaluated models' scores.",
    (
        MODEL,
        FLUX,
        FILTER,
        Column("inmv_low", "DOUBLE", "Lower end for inmv"),
        Column("inmv_high", "DOUBLE", "Upper end for inmv"),
        Column("improvement_low", "DOUBLE", "Lower end for improvement_pct", "%"),
        Column("improvement_high", "DOUBLE", "Upper end for improvement_pct", "%"),
        RESAMPLED,
    ),
)

HEAD_TO_HEAD = Table(
    "head_to_head",
    "model, flux, benchmark",
    "Each evaluated model against each benchmark, unfiltered and on the model's timesteps.",
    (
        MODEL,
        FLUX,
        BENCHMARK,
        Column("difference", "DOUBLE", "The model's iNMV minus the benchmark's; below 0 is better"),
        Column("difference_low", "DOUBLE", "Lower end of its 95 % interval"),
        Column("difference_high", "DOUBLE", "Upper end of its 95 % interval"),
        Column(
            "verdict",
            "VARCHAR",
            "beats, loses, mixed (difference and won_pct disagree) "
            "or unclear (both could be chance)",
        ),
        RESAMPLED,
        COVERAGE,
        Column(
            "won_pct",
            "DOUBLE",
            "Share of sites and metrics at which the model is better; a tie is a half",
            "%",
        ),
        Column("won_low", "DOUBLE", "Lower end of its 95 % interval", "%"),
        Column("won_high", "DOUBLE", "Upper end of its 95 % interval", "%"),
    ),
)

RANKS = Table(
    "ranks",
    "evaluated, model, flux, metric_group",
    "Ranks among the empirical models, by metric group.",
    (EVALUATED, MODEL, FLUX, METRIC_GROUP, MEAN_RANK, N_SITES),
)

METRIC_RANKS = Table(
    "metric_ranks",
    "evaluated, model, flux, metric",
    "The same ranks, by metric.",
    (EVALUATED, MODEL, FLUX, METRIC, MEAN_RANK._replace(meaning="Mean rank over sites"), N_SITES),
)

TABLES = (
    METRICS,
    SCORES,
    BENCHMARK_SCORES,
    SITE_SCORES,
    SCORE_TERMS,
    CONTROLS,
    SCORE_INTERVALS,
    HEAD_TO_HEAD,
    RANKS,
    METRIC_RANKS,
)
