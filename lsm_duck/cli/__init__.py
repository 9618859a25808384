"""The command line. A command's module loads only when that command is asked for."""

from importlib import import_module
from typing import Any

import click

from lsm_duck import __version__
from lsm_duck.core.errors import UserError

# In the order of use. Each is the function `command` of the module with its name.
COMMANDS = {
    "demo": "Try it out on synthetic towers and models.",
    "fetch": "Download the PLUMBER2 towers.",
    "init": "Find your files, and list them in a catalog.",
    "check": "Inspect the inputs without building.",
    "build": "Score the models, and store the results in a folder, the lake.",
    "sql": "Query the results in SQL.",
    "explain": "Name the weather in which a model loses.",
    "compare": "Show what changed between two models.",
    "predictability": "Find which inputs make each flux predictable.",
    "plot": "Draw figures of the results.",
    "report": "Write one offline HTML page.",
    "export": "Write a bundle of results for a colleague.",
    "verify": "Check a bundle's files.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"lsm_duck.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (UserError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="lsm-duck")
def main() -> None:
    """Find the weather in which a land surface model loses to empirical benchmarks.

    \b
    Example:
      lsm-duck demo
    """
