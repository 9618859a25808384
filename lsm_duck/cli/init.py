"""`lsm-duck init`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lsm_duck.cli.options import catalog_option
from lsm_duck.core.errors import UserError

if TYPE_CHECKING:
    from lsm_duck.cli.survey.layout import Layout

MOST_LEFT_OUT = 20
_EXISTING = click.Path(path_type=Path, exists=True)

TEMPLATE = """\
# Written by `lsm-duck init`. Paths start from this file's folder; {{site}} is a site's name.
# `lsm-duck check` reads every file, and gives the line to add if one needs explaining.

lake: lake # the folder for results

observations:
  met: {met}
  flux: {flux}
  {sites}
  # step: 1h # average towers and models up to this step, if a model is coarser than a tower

# Several files for one site are joined in time. Where a file does not explain itself, write:
#   my-model:
#     path: runs/{{site}}.nc
#     stamp: end # where in its step a time stamp lies: start, middle or end
#     NEE: {{variable: NEE, units: g C m-2 s-1, sign: -1}}
models:
{models}
# The empirical models to measure against; these are the defaults. One that has no files under
# `models` is trained on the other towers. With both lists empty, a build gives the metrics alone.
# benchmarks: {benchmarks} # set the scale of iNMV
# best: {best} # a timestep is lost when the model is worse than all of these

# filters: # beside the built-in ones
#   hot_dry: Tair > 303 and VPD > 30

# analysis:
#   timesteps: all # or measured
#   closure: none # or plumber2, or site
"""


@click.command()
@click.argument("folders", nargs=-1, type=_EXISTING, metavar="[FOLDER]...")
@click.option(
    "--towers",
    multiple=True,
    type=_EXISTING,
    metavar="DIR",
    help="Look for the towers only here, and for model output in the FOLDERs.",
)
@catalog_option
def command(folders: tuple[Path, ...], towers: tuple[Path, ...], catalog: Path) -> None:
    """Write a commented catalog for the towers and model runs in FOLDERs (default: this one).

    An existing catalog is never overwritten.

    \b
    Example:
      lsm-duck init data/plumber2 runs
    """
    from lsm_duck.cli.survey.files import survey_folders
    from lsm_duck.cli.survey.layout import infer_layout
    from lsm_duck.core.names import abridge

    if os.path.lexists(catalog):
        raise UserError(f"{catalog} exists, and is left as it is. Name another with --catalog.")
    runs = survey_folders(folder.resolve() for folder in folders or (Path(),))
    observed = survey_folders(folder.resolve() for folder in towers) if towers else runs
    catalog.parent.mkdir(parents=True, exist_ok=True)
    layout = infer_layout(catalog.parent.resolve(), observed, runs)
    text = _render(layout)
    with catalog.open("x", encoding="utf-8") as file:
        file.write(text)
    click.echo(f"Wrote {catalog}.\nTowers ({len(layout.sites)}): {abridge(layout.sites)}")
    click.echo(f"Observed fluxes: {layout.flux}")
    click.echo(f"Models ({len(layout.models)}): {abridge(layout.models, 20) or 'none found'}")
    for line in _left_out(layout):
        click.echo(line)
    click.echo("Look it over. Next: lsm-duck check")


def _left_out(layout: "Layout") -> list[str]:
    from lsm_duck.catalog.lines import flow

    lines = [f"Left out: {flow(path)}: {cause}" for path, cause in layout.left_out.items()]
    more = len(lines) - MOST_LEFT_OUT
    return lines[:MOST_LEFT_OUT] + [f"Left out: {more} more"] * (more > 0)


def _render(layout: "Layout") -> str:
    from lsm_duck.catalog.lines import flow
    from lsm_duck.catalog.spec import DEFAULT_BENCHMARKS, DEFAULT_BEST

    models = [
        f"{flow(name)}: {flow(source if source.site else source.pattern)}"
        for name, source in layout.models.items()
    ]
    models += [f"# {' '.join(line.split())}" for line in _left_out(layout)]
    optional = f"# sites: {flow(layout.sites[:2])} # only these; `exclude` names those to leave out"
    return TEMPLATE.format(
        met=flow(layout.met),
        flux=flow(layout.flux),
        sites=optional if layout.sites_in_paths else f"sites: {flow(layout.sites)}",
        models="".join(f"  {line}\n" for line in models),
        benchmarks=flow(DEFAULT_BENCHMARKS),
        best=flow(DEFAULT_BEST),
    )
