import re
import sys
from pathlib import Path

import click

from lsm_duck.cli.options import UserPath, lake_options
from lsm_duck.core.errors import UserError


class QueryCommand(click.Command):
    """A query may start with a comment, which looks like an option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        marked = [f" {each}" if re.match(r"--(\s|.*\n)", each) else each for each in args]
        return super().parse_args(ctx, marked)


@click.command("sql", cls=QueryCommand)
@click.argument("query", required=False)
@click.option(
    "--file",
    "-f",
    type=UserPath(),
    metavar="FILE",
    help="Run this file, or the example with this name. It may use the project's macros.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json", "parquet"]),
    help="By default a table, or what --output ends in.",
)
@click.option(
    "--output", "-o", type=UserPath(), metavar="FILE", help="Write the result to this file."
)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="Fill a blank in the file or in --show, such as model=CABLE or flux=Qh.",
)
@click.option("--show", metavar="TABLE", help="Print the SQL that a build runs for this table.")
@click.option(
    "--tables",
    is_flag=True,
    help="List the tables and their columns; name some to list only those.",
)
@click.option("--examples", is_flag=True, help="List the example queries.")
@lake_options
def command(
    query: str | None,
    file: Path | None,
    form: str | None,
    output: Path | None,
    settings: tuple[str, ...],
    show: str | None,
    tables: bool,
    examples: bool,
    catalog: Path,
    lake: Path | None,
) -> None:
    """Query the lake, with QUERY, a file, standard input or a prompt.

    \b
    Example:
      lsm-duck sql "from scores where filter = 'none'"
      lsm-duck sql -f worst_sites --set flux=Qh --output worst.csv
      lsm-duck sql --tables errors
      lsm-duck sql --show fingerprints --set flux=Qh
    """
    from lsm_duck.lake.reader import Lake, find_lake
    from lsm_duck.query import files, running
    from lsm_duck.query.output import choose_format

    if examples:
        click.echo(files.list_examples())
        return
    if query is not None and file:
        raise UserError("Give a query or --file, not both.")
    if show and (query is not None or file or output or form or tables):
        raise UserError("--show prints a query, and takes only --set. To run it, pipe it to `sql`.")
    form = choose_format(form, output)
    opened = Lake(find_lake(lake, catalog))
    if output:
        from lsm_duck.lake.outputs import check_outputs

        check_outputs([output], opened, catalog)
    if show:
        from lsm_duck.query.showing import sql_behind

        click.echo(sql_behind(opened, show, files.chosen_values(settings, opened)))
    elif tables:
        click.echo(running.describe_tables(opened, (query or "").split()))
    elif query is None and not file and not output and sys.stdin.isatty():
        from lsm_duck.query.prompt import prompt

        prompt(opened, form)
    else:
        text = files.read_query(query, file, settings, opened)
        with running.plain_errors(opened), running.connect_for(opened, text) as connection:
            running.run_query(connection, text, form, output)
