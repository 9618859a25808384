"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]

catalog_option = click.option(
    "--catalog",
    type=click.Path(path_type=Path),
    default="data_catalog.yaml",
    show_default=True,
    metavar="FILE",
    help="The experiment's catalog.",
)


def lake_options(command: Command) -> Command:
    """`--lake`, or the `--catalog` that names it."""
    return catalog_option(
        click.option(
            "--lake",
            type=click.Path(path_type=Path),
            metavar="DIR",
            help="The lake's folder, if it is not the one that the catalog names.",
        )(command)
    )


def resource_options(command: Command) -> Command:
    """`--jobs`, `--memory` and `--scheduler`."""
    for option in (
        click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
        click.option("--memory", metavar="SIZE", help="Memory to stay within, such as 2GB."),
        click.option(
            "--jobs", "-j", type=click.IntRange(min=1), help="Cores to use; all by default."
        ),
    ):
        command = option(command)
    return command
