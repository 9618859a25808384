from pathlib import Path

import click

from lsm_duck.cli.options import UserPath, lake_options


@click.command("report")
@click.option(
    "--output",
    "-o",
    type=UserPath(),
    default="report.html",
    show_default=True,
    metavar="FILE",
    help="The file to write. Only an earlier report is replaced.",
)
@click.option("--compare", nargs=2, metavar="A B", help="Add what changed from model A to model B.")
@lake_options
def command(
    output: Path, compare: tuple[str, str] | None, catalog: Path, lake: Path | None
) -> None:
    """Write one HTML page with the results, which needs no network or server.

    \b
    Example:
      lsm-duck report --output cable.html
      lsm-duck report --compare main my-branch
    """
    from lsm_duck.reporting.html.report import report

    path = report(lake, output, catalog, compare=compare)
    click.echo(f"{path}: {path.stat().st_size / 1e6:,.1f} MB. Open it in a browser.")
