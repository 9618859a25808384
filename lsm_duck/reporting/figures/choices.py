"""Checking what was asked for against what the lake has."""

from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path

from lsm_duck.core.errors import UserError
from lsm_duck.core.names import Names, known_names
from lsm_duck.core.text import printable
from lsm_duck.empirical.experiments.designs import EXPERIMENTS
from lsm_duck.lake.reader import Lake
from lsm_duck.reporting.figures.kinds import FORMATS, KINDS

# Endings that are surely not meant as a folder's.
OTHER_PICTURES = ("jpg", "jpeg", "tif", "tiff", "eps", "gif", "webp")
DPI, WIDTH_MM = (50, 600), (75, 1000)


def chosen_format(form: str | None, output: Path) -> tuple[str, bool]:
    """The format, and whether `output` names a file."""
    ending = output.suffix[1:].lower()
    is_file = ending in (*FORMATS, *OTHER_PICTURES) and not output.is_dir()
    if is_file and ending in OTHER_PICTURES:
        raise UserError(f"{output} cannot be written. End its name in png, pdf or svg.")
    form = known_names("format", form or (ending if is_file else "png"), FORMATS)[0]
    if is_file and form != ending:
        raise UserError(f"--format {form} does not fit {output}. Leave one of them out.")
    if not is_file and output.exists() and not output.is_dir():
        raise UserError(f"{output} is not a folder. Give --output a folder, or a picture's name.")
    return form, is_file


def chosen_pairs(lake: Lake, pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    known = {" ".join(pair): pair for pair in lake.grid.pairs}
    return [known[name] for name in known_names("pair", map(" ".join, pairs), list(known)) or known]


def chosen_sites(chosen: Names, known: list[str]) -> list[str]:
    if not chosen and len(known) > 1:
        raise UserError(printable(f"Say which site to draw, as in --site {known[0]}."))
    return known_names("site", chosen, known) or known


def chosen_figures(
    lake: Lake, named: list[str], subjects: list[str], on_skip: Callable[[str], None] | None
) -> list[str]:
    """The figures to draw. An option that none of them would heed is refused, not ignored."""
    default = (n for n, k in KINDS.items() if k.subject in subjects or not (subjects or k.subject))
    names = named or list(default)
    for subject in subjects:
        if all(KINDS[name].subject != subject for name in names):
            fitting = ", ".join(name for name, kind in KINDS.items() if kind.subject == subject)
            raise UserError(f"--{subject} applies only to: {fitting}.")
    if "difference" in names and "compare" not in subjects:
        raise UserError("Say which models to draw the difference of, with --compare A B.")

    present = [name for name in names if set(KINDS[name].tables) <= set(lake.tables)]
    # The experiments are run on request, so a lake without them lacks nothing by default.
    absent = [name for name in names if name not in present and (named or not _experiments([name]))]
    try:
        _require(lake, absent)
    except UserError as error:
        if named or subjects or not present:
            raise
        if on_skip:
            on_skip(f"Not drawn: {', '.join(absent)}. {error}")
    return present


def _experiments(figures: list[str]) -> list[str]:
    tables = {table for name in figures for table in KINDS[name].tables}
    return [experiment for experiment, made in EXPERIMENTS.items() if tables.intersection(made)]


def _require(lake: Lake, figures: list[str]) -> None:
    if (experiments := _experiments(figures)) and not lake.is_bundle:
        fix = f"lsm-duck predictability {' '.join(experiments)}"
        raise UserError(f"{lake.folder} does not have that experiment's results. Run `{fix}`.")
    lake.require(*dict.fromkeys(table for name in figures for table in KINDS[name].tables))


def check_sizes(dpi: int, width: float | None) -> None:
    if not DPI[0] <= dpi <= DPI[1]:
        raise UserError(f"--dpi must be from {DPI[0]} to {DPI[1]}, not {dpi}.")
    if width is not None and not WIDTH_MM[0] <= width <= WIDTH_MM[1]:
        raise UserError(f"--width must be from {WIDTH_MM[0]} to {WIDTH_MM[1]} mm, not {width:g}.")


def check_options(
    names: list[str], start: date | None, end: date | None, overlay: bool, ranks: list[int]
) -> None:
    if ranks and "condition" not in names:
        raise UserError("--rank applies only to: condition.")
    if overlay and not any(KINDS[name].overlays for name in names):
        fitting = ", ".join(name for name, kind in KINDS.items() if kind.overlays)
        raise UserError(f"--overlay applies only to: {fitting}.")
    if (start or end) and any(KINDS[name].subject != "site" for name in names):
        raise UserError("--start and --end apply only to the figures of a --site.")
    if start and end and start > end:
        raise UserError(f"--start {start} is after --end {end}.")
