"""Writing an experiment's table."""

from collections.abc import Sequence
from pathlib import Path

from lsm_duck.empirical.experiments.contests import Trials, group_ranks, lag_ranks, metric_means
from lsm_duck.empirical.experiments.greedy import greedy_ensemble
from lsm_duck.empirical.experiments.observed import correlations, flux_distributions
from lsm_duck.empirical.sites import Sites
from lsm_duck.lake.parquet import write_table


def write_experiment(
    table: str, out: Path, trials: Trials, sites: Sites, fluxes: Sequence[str], measured_only: bool
) -> None:
    match table:
        case "correlations":
            rows = correlations(sites, fluxes)
        case "flux_distributions":
            rows = flux_distributions(sites, fluxes, measured_only)
        case "lag_sweep":
            rows = lag_ranks(table, trials, fluxes)
        case "ensemble_metrics":
            rows = metric_means(table, trials, fluxes)
        case "greedy_ensemble":
            rows = greedy_ensemble(table, trials, fluxes)
        case _:
            rows = group_ranks(table, trials, fluxes)
    write_table(out, table, rows.to_arrow())
