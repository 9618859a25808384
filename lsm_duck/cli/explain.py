from pathlib import Path

import click

from lsm_duck.cli.options import Command, lake_options
from lsm_duck.core.variables import DEFAULT_FLUXES


def answer_options(command: Command) -> Command:
    """`--flux` and `--format`, which `compare` takes too."""
    flux = click.option(
        "--flux",
        multiple=True,
        metavar="|".join(DEFAULT_FLUXES),
        help="Only this flux; may be repeated. All by default.",
    )
    form = click.option(
        "--format",
        "form",
        type=click.Choice(["table", "markdown", "json"]),
        default="table",
        show_default=True,
        help="For a terminal, a pull request or a program.",
    )
    return flux(form(lake_options(command)))


@click.command("explain")
@click.argument("model")
@answer_options
def command(model: str, flux: tuple[str, ...], form: str, catalog: Path, lake: Path | None) -> None:
    """Name the weather in which MODEL loses to the best empirical models.

    A condition is found on some sites and confirmed on others. If none holds up, it says so.

    \b
    Example:
      lsm-duck explain CABLE
      lsm-duck explain CABLE --flux Qle --format json
    """
    from lsm_duck.diagnosis.explanation import explain

    click.echo(explain(model, lake, catalog, flux).formatted(form))
