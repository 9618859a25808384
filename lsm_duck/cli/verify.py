from pathlib import Path

import click

from lsm_duck.cli.options import UserPath


@click.command("verify")
@click.argument("folder", metavar="DIR", type=UserPath())
def command(folder: Path) -> None:
    """Check that no file of a bundle is damaged or missing.

    \b
    Example:
      lsm-duck verify results
    """
    from lsm_duck.bundle.checksums import verify

    click.echo(f"{folder}: all {verify(folder):,} files are as they were exported.")
