"""From the trials' metrics to ranks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from polars import col

from lsm_duck.core.empirical_models import Regression, parse_name
from lsm_duck.core.variables import HOUR
from lsm_duck.empirical.experiments.designs import BASELINES, CONTESTS, LAGS, full_name, lag_model
from lsm_duck.lake.parquet import read_table
from lsm_duck.metrics.definitions import METRICS, badness, unsigned
from lsm_duck.metrics.ranks import ranks_by_group, ranks_by_metric, site_ranks

GROUPS = ("all", "common", "extremes", "distribution")
REFERENCE = "STH_km27"


class Trial(NamedTuple):
    # The metrics, then the sample of errors if there is one. None of them after a failure.
    files: list[Path]
    failure: str | None


Trials = Mapping[str, Trial]


def read_frame(path: Path) -> pl.DataFrame:
    return pl.DataFrame(read_table(path))


def metrics_of(models: Sequence[str], trials: Trials) -> pl.DataFrame:
    return pl.concat(
        read_frame(trials[full_name(model)].files[0]).with_columns(model=pl.lit(model))
        for model in models
        if not trials[full_name(model)].failure
    )


def group_ranks(table: str, trials: Trials, fluxes: Sequence[str]) -> pl.DataFrame:
    """Every entrant has its rows, with NULL where it has no rank."""
    return pl.concat(
        _entrants(variable, models, trials, fluxes, metric_group=GROUPS).join(
            ranks_by_group(site_ranks(metrics_of(models, trials))),
            on=["model", "flux", "metric_group"],
            how="left",
            maintain_order="left",
        )
        for variable, models in CONTESTS[table].items()
    )


def lag_ranks(table: str, trials: Trials, fluxes: Sequence[str]) -> pl.DataFrame:
    """Here the model with the variable's present value is a baseline too."""
    return group_ranks(table, trials, fluxes).with_columns(baseline=col("lag").is_null())


def metric_means(table: str, trials: Trials, fluxes: Sequence[str]) -> pl.DataFrame:
    [models] = CONTESTS[table].values()
    values, keys = metrics_of(models, trials), ["model", "flux", "metric"]
    ranks = site_ranks(values)
    means = (
        values.join(ranks, on=[*keys, "site"], how="semi")
        .sort("site")
        .group_by(keys)
        .agg(mean_value=unsigned().mean(), badness=badness().mean())
        .with_columns(gain=col("badness").filter(col("model") == REFERENCE).first().over(keys[1:]))
        .with_columns(gain=col("gain") - col("badness"))
        .with_columns(relative=_share_of_extreme(col("gain"), keys[1:]))
        .join(ranks_by_metric(ranks), on=keys)
    )
    entrants = _entrants("", models, trials, fluxes, metric=tuple(METRICS))
    return entrants.join(means, on=keys, how="left", maintain_order="left")


def _share_of_extreme(gain: pl.Expr, over: Sequence[str]) -> pl.Expr:
    extreme = pl.when(gain > 0).then(gain.max().over(over)).otherwise(-gain.min().over(over))
    return pl.when(gain == 0).then(0.0).otherwise(gain / extreme)


def _entrants(
    variable: str, models: Sequence[str], trials: Trials, fluxes: Sequence[str], **by: Sequence[str]
) -> pl.DataFrame:
    """A row for each model, flux and value of `by`, with whatever describes the model."""
    [(column, values)] = by.items()
    lags = {lag_model(variable, lag): lag for lag in LAGS}
    rows = [
        {
            "variable": variable,
            "position": position,
            "failure": trials[full_name(model)].failure,
            "flux": flux,
            column: value,
            **_description(model, lags.get(model)),
        }
        for position, model in enumerate(models, 1)
        for flux in fluxes
        for value in values
    ]
    types = {"failure": pl.String, "lag": pl.String, "lag_hours": pl.Float64, "clusters": pl.Int32}
    return pl.DataFrame(rows, schema_overrides=types)


def _description(model: str, lag: str | None) -> dict[str, Any]:
    spec = parse_name(model)
    assert isinstance(spec, Regression)
    return {
        "model": model,
        "clusters": spec.clusters,
        "baseline": model in BASELINES,
        "lag": lag,
        "lag_hours": spec.features[-1].start / HOUR if lag else None,
    }
