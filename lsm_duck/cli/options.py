"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lsm_duck.core.paths import user_path

Command = Callable[..., Any]


class UserPath(click.Path):
    """A shell leaves `~` as it is in quotes, and in `--output=~/a.csv`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return Path(str(super().convert(user_path(value), param, ctx)))


catalog_option = click.option(
    "--catalog",
    type=UserPath(),
    default="data_catalog.yaml",
    show_default=True,
    metavar="FILE",
    help="The file that lists your towers, models and settings.",
)
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(min=1), help="The number of cores to use; all by default."
)


def lake_options(command: Command) -> Command:
    """`--lake`, or the `--catalog` that names it."""
    return catalog_option(
        click.option(
            "--lake",
            type=UserPath(),
            metavar="DIR",
            help="The folder of results, if it is not the one that the catalog names.",
        )(command)
    )


def resource_options(command: Command) -> Command:
    """`--jobs`, `--memory` and `--scheduler`."""
    for option in (
        click.option(
            "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."
        ),
        click.option("--memory", metavar="SIZE", help="Plan to use this much memory, such as 2GB."),
        jobs_option,
    ):
        command = option(command)
    return command
