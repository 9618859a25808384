"""Every figure that `plot` can draw. This file stays light, since `--help` reads it."""

from typing import Literal, NamedTuple

FORMATS = ("png", "pdf", "svg")


class Kind(NamedTuple):
    meaning: str
    # What a flux must have for there to be something to draw.
    needs: str
    tables: tuple[str, ...]
    # Used where the lake has them.
    optional: tuple[str, ...] = ()
    # The option that says what to draw it for, if it is not about the whole lake.
    subject: Literal["site", "compare"] | None = None
    # Whether its models share axes, always or with --overlay.
    overlays: bool = False


_PIXELS = (
    "a fingerprint of a model shown, which takes an evaluated model, `best` models and a pair of "
    "drivers"
)
_RANKS = "empirical models to rank against"
_TRAINED = "a trained model; the table's `failure` says why"
_OBSERVED = ("flux_distributions", "observations")


def _for_site(meaning: str, needs: str = "any values") -> Kind:
    return Kind(meaning, needs, ("errors", "sites"), subject="site", overlays=True)


KINDS = {
    "fingerprints": Kind("Loss ratio on pairs of drivers", _PIXELS, ("fingerprints",)),
    "mean_error": Kind("Mean signed error, likewise", _PIXELS, ("fingerprints",)),
    "contributing_sites": Kind("Sites behind each pixel, likewise", _PIXELS, ("fingerprints",)),
    "by_driver": Kind(
        "Loss ratio and mean error along each driver", _PIXELS, ("fingerprints",), overlays=True
    ),
    "error_budget": Kind(
        "Excess over the best models, by time scale",
        "an error budget of a model shown, which takes an evaluated model and `best` models",
        ("error_budget",),
        overlays=True,
    ),
    "condition": Kind(
        "A condition on the fingerprints of its drivers",
        "a condition of that rank for a model shown; `lsm-duck explain` lists those found",
        ("conditions", "condition_bounds", "condition_fingerprints"),
    ),
    "inmv": Kind(
        "iNMV by filter, with its controls",
        "an iNMV of a model shown, which takes an evaluated model and two `benchmarks`",
        ("scores", "controls"),
        ("score_intervals", "head_to_head"),
        overlays=True,
    ),
    "ranks": Kind("Mean ranks by metric group", _RANKS, ("ranks",)),
    "metric_ranks": Kind("Mean ranks by metric", _RANKS, ("metric_ranks",)),
    "metric_matrix": Kind(
        "Mean metrics, and the observed distributions",
        "a site at which every model shown has metrics; --model chooses fewer",
        ("metrics",),
        _OBSERVED,
    ),
    "data_quality": Kind("Share of each record that was measured", "any values", ("data_quality",)),
    "cluster_sweep": Kind("Mean ranks by number of clusters", _TRAINED, ("cluster_sweep",)),
    "variable_sweep": Kind("Mean ranks with one added input", _TRAINED, ("variable_sweep",)),
    "lag_sweep": Kind("Mean ranks with one added lagged mean", _TRAINED, ("lag_sweep",)),
    "correlations": Kind("Correlations of fluxes and inputs", "any values", ("correlations",)),
    "ensemble_ranks": Kind("Mean ranks in Haughton's ensemble", _TRAINED, ("ensemble_ranks",)),
    "ensemble_metrics": Kind("Its metric matrix", _TRAINED, ("ensemble_metrics",), _OBSERVED),
    "time_series": _for_site("Each model against the tower, over time"),
    "diurnal_cycle": _for_site("Mean by time of day", "a diurnal cycle in a lake of daily means"),
    "seasonal_cycle": _for_site("Mean by month"),
    "density": _for_site("Distribution of each flux"),
    "taylor": _for_site("Taylor diagram"),
    "difference": Kind("Difference fingerprint of two models", _PIXELS, (), subject="compare"),
}
