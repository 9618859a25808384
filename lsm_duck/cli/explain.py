from pathlib import Path

import click

from lsm_duck.cli.options import Command, lake_options


def answer_options(command: Command) -> Command:
    """The options that `compare` takes too."""
    flux = click.option(
        "--flux",
        multiple=True,
        metavar="FLUX",
        help="Only this flux; may be repeated. All by default.",
    )
    where = click.option(
        "--where",
        metavar="SQL",
        help="Only the timesteps that meet this condition on `observations`, igbp or a state.",
    )
    by = click.option(
        "--by",
        metavar="COLUMN",
        help="Add a table by site, igbp (vegetation type), season, or any driver or state.",
    )
    form = click.option(
        "--format",
        "form",
        type=click.Choice(["table", "markdown", "json"]),
        default="table",
        show_default=True,
        help="For a terminal, a pull request or a program.",
    )
    return flux(where(by(form(lake_options(command)))))


@click.command("explain")
@click.argument("model")
@answer_options
def command(
    model: str,
    flux: tuple[str, ...],
    where: str | None,
    by: str | None,
    form: str,
    catalog: Path,
    lake: Path | None,
) -> None:
    """Say how and where MODEL loses to the best empirical models.

    It splits the error by time scale, and names the conditions that hold most of it.
    A condition is found on some sites and confirmed on others. If none holds up, it says so.

    \b
    Example:
      lsm-duck explain CABLE
      lsm-duck explain CABLE --flux Qle --where "igbp = 'GRA'" --by season
    """
    from lsm_duck.diagnosis.explanation import explain

    click.echo(explain(model, lake, catalog, flux, where=where, by=by).formatted(form))
