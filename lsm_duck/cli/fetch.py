"""`lsm-duck fetch`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lsm_duck.cli.options import UserPath
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import suggest

if TYPE_CHECKING:
    from lsm_duck.cli.download import Remote

SERVER = "https://thredds.nci.org.au/thredds"
CITATION = (
    "PLUMBER2 is licensed CC BY 4.0, and is drawn from FLUXNET2015, La Thuile and OzFlux. Cite:\n"
    "  Ukkola, Abramowitz and De Kauwe (2022), doi:10.5194/essd-14-449-2022"
)
# When this many files fail in a row, the server is gone rather than the files.
MOST_FAILURES_IN_A_ROW = 3


@click.command()
@click.argument("sites", nargs=-1, metavar="[SITE]...")
@click.option(
    "--to",
    "folder",
    type=UserPath(file_okay=False),
    default="data/plumber2",
    show_default=True,
    metavar="DIR",
    help="The folder that gets Met/ and Flux/.",
)
@click.option(
    "--server", default=SERVER, show_default=True, metavar="URL", help="A THREDDS server."
)
@click.option(
    "--retries",
    type=click.IntRange(0, 100),
    default=5,
    show_default=True,
    help="Further attempts at each file.",
)
def command(sites: tuple[str, ...], folder: Path, server: str, retries: int) -> None:
    """Download the PLUMBER2 towers: all of them, or the SITEs named.

    Files that are already there are kept, and an interrupted download goes on where it stopped.

    \b
    Example:
      lsm-duck fetch AU-Lit DK-Fou --to data/plumber2
    """
    from filelock import FileLock, Timeout

    from lsm_duck.cli.download import list_towers

    remotes, ignored = list_towers(server, retries)
    for entry in ignored:
        click.echo(f"Ignored in the listing, as it is no tower file: {entry!r}", err=True)
    remotes = _chosen(remotes, [site for given in sites for site in given.split(",") if site])
    click.echo(CITATION)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".fetch.lock", timeout=0):
            wanted = [remote for remote in remotes if not (folder / remote.path).exists()]
            _download_all(wanted, folder, retries)
    except Timeout as error:
        raise UserError(f"Another `lsm-duck fetch` is writing to {folder}.") from error
    click.echo(f"{len(wanted)} files downloaded, {len(remotes) - len(wanted)} already in {folder}.")


def _chosen(remotes: list["Remote"], sites: list[str]) -> list["Remote"]:
    listed = {remote.site.casefold(): remote.site for remote in remotes}
    unknown = [site for site in sites if site.casefold() not in listed]
    if unknown:
        hints = (f"The server has no site {s}. {suggest(s, listed.values())}" for s in unknown)
        raise UserError("\n".join(hints))
    folded = {site.casefold() for site in sites}
    return [remote for remote in remotes if not sites or remote.site.casefold() in folded]


def _download_all(remotes: list["Remote"], folder: Path, retries: int) -> None:
    from rich import progress
    from rich.console import Console

    from lsm_duck.cli.download import download

    failures, in_a_row = [], 0
    label = progress.TextColumn("{task.description}", markup=False)
    columns = (label, progress.BarColumn(), progress.DownloadColumn())
    with progress.Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task("", visible=bool(remotes))
        for number, remote in enumerate(remotes, 1):
            bar.reset(task, description=f"{number}/{len(remotes)} {remote.path.name}")
            try:
                download(
                    remote, folder, retries, lambda n, of: bar.update(task, completed=n, total=of)
                )
                in_a_row = 0
            except UserError as error:
                failures.append(str(error))
                in_a_row += 1
            if in_a_row == MOST_FAILURES_IN_A_ROW:
                break
    if failures:
        raise UserError("\n".join((*failures, "Run the same command again to go on from here.")))
