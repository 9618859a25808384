from pathlib import Path
from typing import Any

import click

from lsm_duck.cli.options import UserPath, lake_options


@click.command("export")
@click.argument("folder", metavar="DIR", type=UserPath())
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help="Only this one of your models; repeat for more. The empirical models stay.",
)
@click.option(
    "--without",
    multiple=True,
    metavar="NAME",
    help="Leave out this model, empirical or not, and all that was computed from it.",
)
@click.option(
    "--site",
    "sites",
    multiple=True,
    metavar="NAME",
    help="Only this site; repeat for more. Scores are worked out again for the sites chosen.",
)
@click.option("--timesteps", is_flag=True, help="Add the observations and the models' output.")
@click.option("--cells", is_flag=True, help="Add `loss_cells`, which can be very large.")
@lake_options
def command(folder: Path, catalog: Path, lake: Path | None, **choices: Any) -> None:
    """Write a bundle, a copy of the results to pass on, into a new or empty folder.

    It holds results only, unless you add --timesteps: model output may not be yours to pass on.

    \b
    Example:
      lsm-duck export results
      lsm-duck export cable --model CABLE --site AU-Lit --timesteps
    """
    from lsm_duck.bundle.export import export
    from lsm_duck.core.text import printable
    from lsm_duck.lake.reader import Lake

    bundle = Lake(export(folder, lake, catalog, progress=True, **choices))
    about, roles = bundle.provenance["bundle"], bundle.roles
    size = sum(path.stat().st_size for path in bundle.folder.rglob("*") if path.is_file())
    series = "with" if choices["timesteps"] else "without"
    lines = [
        f"{folder}: {len(bundle.datasets)} tables, {size / 1e6:,.1f} MB, {series} time series.",
        f"Sites: {len(about['sites'])}"
        + (". The results are for these alone, without filters." if about["sites_chosen"] else "."),
        f"Evaluated models: {', '.join(roles['evaluated']) or 'none'}.",
        f"Empirical models: {', '.join(roles['empirical']) or 'none'}.",
        *(f"Left out: `{name}` {reason}." for name, reason in about["left_out"].items()),
    ]
    click.echo("\n".join(map(printable, lines)))
