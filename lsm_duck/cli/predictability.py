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
      clusters      Do more clusters help, from 27 to 2187? (6 models)
      variables     Does one more input help? (14 models)
      lags          Does an input's mean over the past help? (99 models)
      correlations  How do the inputs and the fluxes correlate?
      ensemble      How do Haughton's eight models rank on each metric?
      greedy        Which models make different mistakes? (259 models)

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
