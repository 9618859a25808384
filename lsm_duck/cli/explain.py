from typing import Any

import click

from lsm_duck.cli.options import Command, lake_options


def answer_options(command: Command) -> Command:
    """The options that `compare` takes too."""
    flux = click.option(
        "--flux",
        multiple=True,
        metavar="FLUX",
        help="Only this flux; repeat for more.",
    )
    where = click.option(
        "--where",
        metavar="SQL",
        help="Keep only the timesteps that pass this SQL test. It may use the columns of "
        "`observations`, the vegetation type igbp and the model's states.",
    )
    by = click.option(
        "--by",
        metavar="COLUMN",
        help="Add a table of the errors by site, igbp, season, or any driver or state.",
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
def command(form: str, **choices: Any) -> None:
    """Say how and where MODEL loses to the best empirical models.

    It splits the error by time scale, and names the conditions that hold most of it.
    A condition is found on some sites and confirmed on others. If none holds up, it says so.

    \b
    Example:
      lsm-duck explain CABLE
      lsm-duck explain CABLE --flux Qle --where "igbp = 'GRA'" --by season
    """
    from lsm_duck.diagnosis.explanation import explain

    click.echo(explain(**choices).formatted(form))
