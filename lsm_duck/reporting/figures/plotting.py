"""From a request to files: check it, gather each figure's numbers, and draw in workers."""

import hashlib
import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from lsm_duck.core.errors import UserError
from lsm_duck.core.names import Names, known_names, listed
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.lake.reader import Lake, find_lake
from lsm_duck.pipeline.executor import open_runner
from lsm_duck.query.running import plain_errors
from lsm_duck.reporting.figures.choices import (
    check_period,
    chosen_figures,
    chosen_format,
    chosen_pairs,
    chosen_sites,
)
from lsm_duck.reporting.figures.kinds import KINDS, NEEDS
from lsm_duck.reporting.figures.source import Sheet, Source, in_roles

DPI_RANGE = range(50, 601)
# Up to this many files are drawn sooner than workers would start.
FEW_FILES = 3
NAME_IN_FILE = 40


def plot(
    figures: Names = (),
    *,
    lake: str | Path | None = None,
    catalog: str | Path = "data_catalog.yaml",
    output: str | Path = "figures",
    format: str | None = None,
    models: Names = (),
    fluxes: Names = (),
    sites: Names = (),
    pairs: Iterable[tuple[str, str]] = (),
    compare: tuple[str, str] | None = None,
    start: date | None = None,
    end: date | None = None,
    label: str | None = None,
    dpi: int = 200,
    jobs: int | None = None,
    progress: bool = False,
    on_skip: Callable[[str], None] | None = None,
) -> list[Path]:
    """Draw the named figures, or all that the lake allows, and return the files written.

    `output` is a folder or, for a single picture, a file. `on_skip` is told why a figure of the
    default set was left out; a named figure that cannot be drawn raises `UserError`.
    """
    output = Path(output)
    form, is_file = chosen_format(format, output)
    if dpi not in DPI_RANGE:
        raise UserError(f"--dpi must be from {DPI_RANGE[0]} to {DPI_RANGE[-1]}, not {dpi}.")
    named = known_names("figure", [name.replace("-", "_") for name in listed(figures)], list(KINDS))
    opened = Lake(find_lake(lake, catalog))
    subjects = {"site": bool(sites := listed(sites)), "compare": compare is not None}
    names = chosen_figures(
        opened, named, [key for key, given in subjects.items() if given], on_skip
    )
    check_period(names, start, end)

    wanted = {table for name in names for table in KINDS[name].tables + KINDS[name].optional}
    with (
        open_runner(jobs, progress=progress) as runner,
        plain_errors(opened),
        opened.connect({"sites", *wanted.intersection(opened.tables)}) as connection,
    ):
        source = Source(
            opened,
            connection,
            known_names("model", models, in_roles(opened, ("evaluated", "empirical"))),
            known_names("flux", fluxes, DEFAULT_FLUXES) or list(DEFAULT_FLUXES),
            chosen_pairs(opened, pairs),
            compare,
            start,
            end,
        )
        towers = source.query("towers")
        at_sites = any(KINDS[name].subject == "site" for name in names)
        sites = chosen_sites(sites, towers["site"].to_list()) if at_sites else []
        if len(names) > FEW_FILES and jobs != 1:
            # The workers start while the queries run.
            runner.start()
        sheets = _sheets(source, names, sites)
        _report_empty(names, sheets, bool(named), on_skip)
        files = _files(sheets, output, form, is_file)
        if label is None and towers["synthetic"].any():
            label = "Synthetic data"
        work = [
            {"sheet": sheet, "path": path, "form": form, "dpi": dpi, "label": label}
            for (_, sheet), path in zip(sheets, files, strict=True)
        ]
        _draw(work, runner if len(work) > FEW_FILES and jobs != 1 else None)
    return files


def _draw(work: list[dict[str, Any]], runner: Callable[..., Any] | None) -> None:
    from lsm_duck.reporting.figures.page import save

    if runner:
        runner("Drawing", [partial(save, **job) for job in work])
    else:
        for job in work:
            save(**job)


def _sheets(source: Source, names: list[str], sites: list[str]) -> list[tuple[str, Sheet]]:
    def gather(at_site: bool) -> list[tuple[str, Sheet]]:
        return [
            (name, sheet)
            for name in names
            if (KINDS[name].subject == "site") == at_site
            for sheet in getattr(import_module(f"{__package__}.{KINDS[name].module}"), name)(source)
        ]

    sheets = gather(at_site=False)
    for site in sites:
        from lsm_duck.reporting.figures.site import stage

        stage(source, site)
        sheets += gather(at_site=True)
    return sheets


def _report_empty(
    names: list[str],
    sheets: list[tuple[str, Sheet]],
    named: bool,
    on_skip: Callable[[str], None] | None,
) -> None:
    empty = [name for name in names if name not in dict(sheets)]
    for module in dict.fromkeys(KINDS[name].module for name in empty):
        figures = ", ".join(name for name in empty if KINDS[name].module == module)
        message = f"Not drawn: {figures}. No flux chosen has {NEEDS[module]}."
        if named or not sheets:
            raise UserError(message)
        if on_skip:
            on_skip(message)


def _files(sheets: list[tuple[str, Sheet]], output: Path, form: str, is_file: bool) -> list[Path]:
    if is_file and len(sheets) > 1:
        raise UserError(
            f"{output} is one file, and there are {len(sheets)} pictures. "
            "Give --output a folder, or name one figure and one --flux."
        )
    stems = ("_".join([name, *map(name_in_file, sheet.about)]) for name, sheet in sheets)
    return [output] if is_file else [output / f"{stem}.{form}" for stem in stems]


def name_in_file(name: str) -> str:
    """A name that has to change gets a checksum, so that two names never share a file."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "-", name)[:NAME_IN_FILE]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
