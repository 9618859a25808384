from pathlib import Path
from typing import Any

import click

from lsm_duck.cli.options import lake_options, resource_options


@click.command("build")
@click.argument("tables", metavar="[TABLE]...", nargs=-1)
@lake_options
@resource_options
def command(tables: tuple[str, ...], catalog: Path, lake: Path | None, **resources: Any) -> None:
    """Score the models, and store the results in a folder, the lake.

    With TABLEs, only those and what they need are built. Only what changed is redone. If the
    build fails, the last results stay as they were.

    \b
    Example:
      lsm-duck build
      lsm-duck build scores fingerprints --memory 2GB
    """
    from lsm_duck.pipeline.build import build

    folder = build(catalog, lake, tables, **resources)

    from lsm_duck.cli.summary import next_steps, summarise
    from lsm_duck.lake.reader import Lake

    options = [] if catalog == Path("data_catalog.yaml") else ["--catalog", str(catalog)]
    options += ["--lake", str(lake)] if lake else []
    built = Lake(folder)
    click.echo(f"{summarise(built)}\n\n{next_steps(built, options)}")
