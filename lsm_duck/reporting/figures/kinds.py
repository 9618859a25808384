"""Every figure that `plot` can draw. This file stays light, since `--help` reads it."""

from typing import NamedTuple

FORMATS = ("png", "pdf", "svg")
OBSERVED = ("flux_distributions", "observations")


class Kind(NamedTuple):
    # The module in this package whose function, named like the figure, yields its sheets.
    module: str
    meaning: str
    tables: tuple[str, ...]
    # Used where the lake has them.
    optional: tuple[str, ...] = ()
    # The option that says what to draw it for, if it is not about the whole lake.
    subject: str | None = None


def _for_site(meaning: str) -> Kind:
    return Kind("site", meaning, ("errors", "sites"), subject="site")


# By module, what a flux must have for there to be something to draw.
NEEDS = {
    "pixels": "a fingerprint of a model shown, which takes an evaluated model, `best` models and "
    "a pair of drivers",
    "scores": "an iNMV of a model shown, which takes an evaluated model and two `benchmarks`",
    "rankings": "empirical models to rank against",
    "matrix": "a site at which every model shown has metrics; --model chooses fewer",
    "quality": "any values",
    "sweeps": "a trained model; the table's `failure` says why",
}

KINDS = {
    "fingerprints": Kind("pixels", "Loss ratio on pairs of drivers", ("fingerprints",)),
    "mean_error": Kind("pixels", "Mean signed error, likewise", ("fingerprints",)),
    "contributing_sites": Kind("pixels", "Sites behind each pixel, likewise", ("fingerprints",)),
    "inmv": Kind(
        "scores",
        "iNMV by filter, with its controls",
        ("scores", "controls"),
        ("score_intervals", "head_to_head"),
    ),
    "ranks": Kind("rankings", "Mean ranks by metric group", ("ranks",)),
    "metric_ranks": Kind("rankings", "Mean ranks by metric", ("metric_ranks",)),
    "metric_matrix": Kind(
        "matrix", "Mean metrics, and the observed distributions", ("metrics",), OBSERVED
    ),
    "data_quality": Kind("quality", "Share of each record that was measured", ("data_quality",)),
    "cluster_sweep": Kind("sweeps", "Mean ranks by number of clusters", ("cluster_sweep",)),
    "variable_sweep": Kind("sweeps", "Mean ranks with one added input", ("variable_sweep",)),
    "lag_sweep": Kind("sweeps", "Mean ranks with one added lagged mean", ("lag_sweep",)),
    "correlations": Kind("sweeps", "Correlations of fluxes and inputs", ("correlations",)),
    "ensemble_ranks": Kind("sweeps", "Mean ranks in Haughton's ensemble", ("ensemble_ranks",)),
    "ensemble_metrics": Kind("matrix", "Its metric matrix", ("ensemble_metrics",), OBSERVED),
    "time_series": _for_site("Each model against the tower, over time"),
    "diurnal_cycle": _for_site("Mean by time of day"),
    "seasonal_cycle": _for_site("Mean by month"),
    "density": _for_site("Distribution of each flux"),
    "taylor": _for_site("Taylor diagram"),
    "difference": Kind("pixels", "Difference fingerprint of two models", (), subject="compare"),
}
