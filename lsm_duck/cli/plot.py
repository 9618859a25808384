from datetime import datetime
from typing import Any

import click

from lsm_duck.cli.options import UserPath, jobs_option, lake_options
from lsm_duck.reporting.figures.kinds import FORMATS, KINDS

DATE = click.DateTime(["%Y-%m-%d"])
FIGURES = "\b\nFigures:\n" + "\n".join(
    f"  {name:<20}{kind.meaning}{f' (--{kind.subject})' if kind.subject else ''}"
    for name, kind in KINDS.items()
)


@click.command("plot", epilog=FIGURES)
@click.argument("figures", nargs=-1, metavar="[FIGURE]...")
@click.option(
    "--output",
    "-o",
    type=UserPath(),
    default="figures",
    show_default=True,
    help="A folder or, for a single picture, a file.",
)
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="By default png, or what --output ends in.",
)
@click.option("--model", "models", multiple=True, metavar="NAME", help="Only this model.")
@click.option("--flux", "fluxes", multiple=True, metavar="FLUX", help="Only this flux.")
@click.option(
    "--pair",
    "pairs",
    nargs=2,
    multiple=True,
    metavar="X Y",
    help="Only this pair of drivers in the fingerprints.",
)
@click.option("--site", "sites", multiple=True, metavar="NAME", help="Draw this site's figures.")
@click.option("--start", type=DATE, metavar="YYYY-MM-DD", help="The first day of a site's figures.")
@click.option("--end", type=DATE, metavar="YYYY-MM-DD", help="Their last day.")
@click.option("--compare", nargs=2, metavar="A B", help="Draw the change from model A to model B.")
@click.option(
    "--rank",
    "ranks",
    type=click.IntRange(min=1),
    multiple=True,
    metavar="N",
    help="Draw the Nth condition, not the first.",
)
@click.option("--overlay", is_flag=True, help="Put the models on shared axes.")
@click.option("--width", type=float, metavar="MM", help="The width in mm; text keeps its size.")
@click.option("--title/--no-title", default=True, help="Draw the title, or leave it off.")
@click.option("--caption/--no-caption", default=True, help="Draw the caption, or print it instead.")
@click.option("--label", help="A note for the top right corner of each figure.")
@click.option("--dpi", default=200, show_default=True, help="Dots per inch of a PNG.")
@jobs_option
@lake_options
def command(start: datetime | None, end: datetime | None, **options: Any) -> None:
    """Draw the named figures, or all that the lake has results for.

    Repeat --model, --flux, --pair, --site or --rank to choose several.

    \b
    Example:
      lsm-duck plot
      lsm-duck plot fingerprints inmv --flux Qle --format pdf
      lsm-duck plot inmv --overlay --width 85 --no-title --no-caption
      lsm-duck plot --site AU-Lit --model CABLE
      lsm-duck plot --compare main branch
    """
    from lsm_duck.reporting.figures.plotting import plot

    files = plot(
        start=start.date() if start else None,
        end=end.date() if end else None,
        progress=True,
        on_skip=lambda message: click.echo(message, err=True),
        **options,
    )
    click.echo("\n".join(map(str, files)))
