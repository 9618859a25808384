"""The command line. A command's module loads only when that command is asked for."""

from importlib import import_module
from typing import Any

import click

from lsm_duck import __version__
from lsm_duck.core.errors import UserError

# In the order of use. Each is the function `command` of the module with its name.
COMMANDS = {
    "demo": "Build a small synthetic experiment.",
    "fetch": "Download the PLUMBER2 towers.",
    "init": "Write a catalog from folders of files.",
    "check": "Inspect the inputs without building.",
    "build": "Bring the lake up to date.",
    "sql": "Query the lake.",
    "explain": "Name the weather in which a model loses.",
    "compare": "Show what changed between two models.",
    "predictability": "Run Haughton's experiments on the towers.",
    "plot": "Draw the papers' figures.",
    "report": "Write one offline HTML page.",
    "export": "Write a Parquet bundle for a collaborator.",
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
