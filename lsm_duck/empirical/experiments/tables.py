"""Writing an experiment's table."""

from pathlib import Path

from lsm_duck.empirical.experiments.contests import Trials, group_ranks, lag_ranks, metric_means
from lsm_duck.empirical.experiments.greedy import greedy_ensemble
from lsm_duck.empirical.experiments.observed import correlations, flux_distributions
from lsm_duck.empirical.sites import Sites
from lsm_duck.lake.parquet import write_table


def write_experiment(
    table: str, out: Path, trials: Trials, sites: Sites, measured_only: bool
) -> None:
    match table:
        case "correlations":
            rows = correlations(sites)
        case "flux_distributions":
            rows = flux_distributions(sites, measured_only)
        case "lag_sweep":
            rows = lag_ranks(table, trials)
        case "ensemble_metrics":
            rows = metric_means(table, trials)
        case "greedy_ensemble":
            rows = greedy_ensemble(table, trials)
        case _:
            rows = group_ranks(table, trials)
    write_table(out, table, rows.to_arrow())
