"""Which models meet in each experiment. Every build reads this, so nothing heavy is imported."""

from itertools import product

from lsm_duck.core.empirical_models import ALIASES, HAUGHTON_ENSEMBLE, LETTERS

# Each experiment, and the tables that it makes.
EXPERIMENTS = {
    "clusters": ("cluster_sweep",),
    "variables": ("variable_sweep",),
    "lags": ("lag_sweep",),
    "correlations": ("correlations",),
    "ensemble": ("ensemble_ranks", "ensemble_metrics", "flux_distributions"),
    "greedy": ("greedy_ensemble",),
}

PLUMBER = ("S_lin", "ST_lin", "STH_km27")
BASELINES = (*PLUMBER, "STH_km243")
ADDED = ("L", "W", "R", "dT", "dQ")
LAGS = ("30min", "1h", "2h", "6h", "12h", "1d", "2d", "7d", "10d", "30d", "60d", "90d", "180d")
CORRELATED = (*"STHWRLQ", "dT", "dQ", "lT6h", "lS30d", "lR30d", "lH10d", "lT6hM")

# The inputs that the paper found useful, in all their combinations.
_USEFUL = ("W", "dT", "dQ", "_lT6hM", "_lS30d", "_lR30d", "_lH10d")
CANDIDATES = tuple(
    f"STH{''.join(parts)}_km{clusters}"
    for parts in product(*(("", part) for part in _USEFUL))
    for clusters in (243, 729)
)


def lag_model(variable: str, lag: str) -> str:
    return f"STH_l{variable}{lag}_km243"


def _lag_contest(variable: str) -> tuple[str, ...]:
    present = () if variable in "STH" else (f"STH{variable}_km243",)
    return (*BASELINES, *present, *(lag_model(variable, lag) for lag in LAGS))


# By table and contest, the models that are ranked against each other.
CONTESTS: dict[str, dict[str, tuple[str, ...]]] = {
    "cluster_sweep": {"": (*BASELINES, "STH_km729", "STH_km2187")},
    "variable_sweep": {x: (*BASELINES, f"STH{x}_km27", f"STH{x}_km243") for x in ADDED},
    "lag_sweep": {variable: _lag_contest(variable) for variable in LETTERS},
    "ensemble_ranks": {"": HAUGHTON_ENSEMBLE},
    "ensemble_metrics": {"": HAUGHTON_ENSEMBLE},
    "greedy_ensemble": {"": (*PLUMBER, *CANDIDATES)},
}


def full_name(model: str) -> str:
    return ALIASES.get(model, model)


def models_of(table: str) -> list[str]:
    """The full names of the models that a table needs."""
    contests = CONTESTS.get(table, {}).values()
    return list(dict.fromkeys(full_name(model) for models in contests for model in models))
