"""`lsm-duck init`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lsm_duck.catalog.lines import entry_line, flow
from lsm_duck.catalog.spec import DEFAULT_BENCHMARKS, DEFAULT_BEST
from lsm_duck.cli.options import UserPath, catalog_option
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import abridge
from lsm_duck.core.text import printable
from lsm_duck.core.variables import DEFAULT_FLUXES

if TYPE_CHECKING:
    from lsm_duck.cli.survey.proposal import Proposal

MOST_LEFT_OUT_IN_CATALOG = 50
_EXISTING = UserPath(exists=True)

TEMPLATE = """\
# Written by `lsm-duck init`. Paths start from this file's folder; {{site}} is a site's name.
# `lsm-duck check` reads every file, and gives the line to add if one needs explaining.

lake: lake # the folder for results

observations:
  {met}
  {flux}
  {sites}
  {step} # average towers and models up to this step, if a model is coarser than a tower

# Several files for one site are joined in time. Where a file does not explain itself, write:
#   my-model:
#     path: runs/{{site}}.nc
#     stamp: end # where in its step a time stamp lies: start, middle or end
#     NEE: {{variable: NEE, units: g C m-2 s-1, sign: -1}}
#     states: {{topsoil: {{variable: SOIL_M, layer: 1}}}} # its own variables, as drivers
models:
{models}
# The empirical models to measure against; these are the defaults. One that has no files under
# `models` is trained on the other towers. With both lists empty, a build gives the metrics alone.
# benchmarks: {benchmarks} # the score is 0 at the best of these, and 1 at the worst
# best: {best} # a timestep is lost when the model is worse than all of these

# derived: # more drivers, beside hour, season, rain_30d and days_since_rain
#   warm_week: avg(Tair) over (order by time range interval 7 days preceding)

# filters: # beside the built-in ones
#   hot_dry: Tair > 303 and VPD > 30

# analysis:
{fluxes}\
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
    help="Look for towers only here; give it once for each folder. Towers whose fluxes have no "
    "quality flags are found only in this way.",
)
@catalog_option
def command(folders: tuple[Path, ...], towers: tuple[Path, ...], catalog: Path) -> None:
    """Write a commented catalog for the towers and model runs in FOLDERs (default: this one).

    An existing catalog is never overwritten.

    \b
    Example:
      lsm-duck init data/plumber2 runs
    """
    from lsm_duck.cli.survey.proposal import propose

    if os.path.lexists(catalog):
        raise UserError(f"{catalog} exists, and is left as it is. Name another with --catalog.")
    catalog.parent.mkdir(parents=True, exist_ok=True)
    found = propose(
        catalog.parent.resolve(),
        [folder.resolve() for folder in folders or (Path(),)],
        [folder.resolve() for folder in towers],
    )
    text = _render(found)
    with catalog.open("x", encoding="utf-8") as file:
        file.write(text)
    states = dict.fromkeys(name for source in found.models.values() for name in source.states)
    lines = [
        f"Wrote {catalog}.",
        f"Towers ({len(found.sites)}): {abridge(found.sites)}",
        f"Observed fluxes: {', '.join(found.observations.flux.every_path)}",
        f"Models ({len(found.models)}): {abridge(found.models, 20) or 'none found'}",
        *(
            [f"Models' own variables that can serve as drivers: {', '.join(states)}"]
            if states
            else []
        ),
        *(f"Left out: {line}" for line in found.left_out),
        "Look it over. Next: lsm-duck check",
    ]
    click.echo("\n".join(map(printable, lines)))


def _render(found: "Proposal") -> str:
    models = [entry_line(name, source) for name, source in found.models.items()]
    notes = found.left_out[:MOST_LEFT_OUT_IN_CATALOG]
    if more := len(found.left_out) - len(notes):
        notes.append(f"{more:,} more, which `init` printed")
    models += [f"# Left out: {printable(note)}" for note in notes]
    optional = f"# sites: {flow(found.sites[:2])} # only these; `exclude` names those to leave out"
    others = ", ".join(flux for flux in found.fluxes if flux not in DEFAULT_FLUXES)
    fluxes = f"#   fluxes: {flow(found.fluxes)} # towers and models also hold {others}\n"
    return TEMPLATE.format(
        met=entry_line("met", found.observations.met),
        flux=entry_line("flux", found.observations.flux),
        sites=optional if found.sites_in_paths else f"sites: {flow(found.sites)}",
        step="step: 1d" if found.observations.is_daily else "# step: 1h",
        models="".join(f"  {line}\n" for line in models),
        benchmarks=flow(DEFAULT_BENCHMARKS),
        best=flow(DEFAULT_BEST),
        fluxes=fluxes if others else "",
    )
