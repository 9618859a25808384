from pathlib import Path
from typing import Any

import click

from lsm_duck.cli.options import lake_options, resource_options
from lsm_duck.empirical.experiments.designs import EXPERIMENTS


@click.command("predictability")
@click.argument("experiments", metavar="[EXPERIMENT]...", nargs=-1)
@lake_options
@resource_options
def command(
    experiments: tuple[str, ...], catalog: Path, lake: Path | None, **resources: Any
) -> None:
    """Find which inputs make each flux predictable, as Haughton et al. (2018) did.

    All these experiments are run, unless you name some.

    \b
      clusters      from 27 to 2187 clusters (6 models)
      variables     one added input (14 models)
      lags          13 lagged means of each variable (99 models)
      correlations  between the inputs and the fluxes
      ensemble      Haughton's eight models, by metric
      greedy        an ensemble of unlike errors (259 models)

    The results are tables in the lake. Finished models are kept, so a run can be resumed.

    \b
    Example:
      lsm-duck predictability clusters ensemble
      lsm-duck sql "from cluster_sweep where metric_group = 'all'"
    """
    from lsm_duck.cli.predictability_summary import summarise
    from lsm_duck.lake.reader import Lake
    from lsm_duck.pipeline.predictability import predictability

    folder = predictability(catalog, lake, experiments, **resources)
    click.echo(summarise(Lake(folder), list(dict.fromkeys(experiments or EXPERIMENTS))))
