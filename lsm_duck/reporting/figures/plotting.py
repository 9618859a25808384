"""From a request to files: check it, gather each figure's numbers, and draw in workers."""

import hashlib
import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import partial
from pathlib import Path

from lsm_duck.core.errors import UserError
from lsm_duck.core.names import Names, known_names, listed
from lsm_duck.core.paths import user_path
from lsm_duck.core.text import printable
from lsm_duck.lake.outputs import check_outputs
from lsm_duck.lake.reader import Lake, find_lake
from lsm_duck.pipeline.executor import open_runner
from lsm_duck.query.running import plain_errors
from lsm_duck.reporting.figures import (
    budget_bars,
    condition_grid,
    driver_curves,
    filter_scores,
    fingerprints,
    matrix,
    one_site,
    quality,
    rankings,
    sweeps,
)
from lsm_duck.reporting.figures.canvas import Finish, Sheet, save
from lsm_duck.reporting.figures.choices import (
    check_options,
    check_sizes,
    chosen_figures,
    chosen_format,
    chosen_pairs,
    chosen_sites,
)
from lsm_duck.reporting.figures.kinds import KINDS
from lsm_duck.reporting.figures.request import PlotRequest, in_roles

# For each of the KINDS, the function that gathers its numbers.
SHEETS: dict[str, Callable[[PlotRequest], Iterable[Sheet]]] = {
    "fingerprints": fingerprints.loss_ratio,
    "mean_error": fingerprints.mean_error,
    "contributing_sites": fingerprints.contributing_sites,
    "by_driver": driver_curves.by_driver,
    "error_budget": budget_bars.error_budget,
    "condition": condition_grid.condition,
    "inmv": filter_scores.inmv,
    "ranks": rankings.ranks,
    "metric_ranks": rankings.metric_ranks,
    "metric_matrix": matrix.metric_matrix,
    "data_quality": quality.data_quality,
    "cluster_sweep": sweeps.cluster_sweep,
    "variable_sweep": sweeps.variable_sweep,
    "lag_sweep": sweeps.lag_sweep,
    "correlations": sweeps.correlations,
    "ensemble_ranks": sweeps.ensemble_ranks,
    "ensemble_metrics": matrix.ensemble_metrics,
    "time_series": one_site.time_series,
    "diurnal_cycle": one_site.diurnal_cycle,
    "seasonal_cycle": one_site.seasonal_cycle,
    "density": one_site.density,
    "taylor": one_site.taylor,
    "difference": fingerprints.difference,
}
MM_PER_INCH = 25.4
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
    ranks: Iterable[int] = (),
    overlay: bool = False,
    width: float | None = None,
    title: bool = True,
    caption: bool = True,
    label: str | None = None,
    dpi: int = 200,
    jobs: int | None = None,
    progress: bool = False,
    on_skip: Callable[[str], None] | None = None,
) -> list[Path]:
    """Draw the named figures, or all that the lake allows, and return the files written.

    `output` is a folder or, for a single picture, a file, and `width` is in mm. `on_skip` is told
    why a figure of the default set was left out, and each caption that was left off. A named
    figure that cannot be drawn raises `UserError`.
    """
    output = user_path(output)
    form, is_file = chosen_format(format, output)
    check_sizes(dpi, width)
    named = known_names("figure", [name.replace("-", "_") for name in listed(figures)], list(KINDS))
    opened = Lake(find_lake(lake, catalog))
    subjects = {"site": bool(sites := listed(sites)), "compare": compare is not None}
    names = chosen_figures(
        opened, named, [key for key, given in subjects.items() if given], on_skip
    )
    ranks = list(dict.fromkeys(ranks))
    check_options(names, start, end, overlay, ranks)

    wanted = {table for name in names for table in KINDS[name].tables + KINDS[name].optional}
    with (
        open_runner(jobs, progress=progress) as runner,
        plain_errors(opened),
        opened.connect({"sites", *wanted.intersection(opened.tables)}) as connection,
    ):
        request = PlotRequest(
            opened,
            connection,
            known_names("model", models, in_roles(opened, ("evaluated", "empirical"))),
            known_names("flux", fluxes, opened.fluxes) or list(opened.fluxes),
            chosen_pairs(opened, pairs),
            compare,
            start,
            end,
            overlay,
            ranks or [1],
        )
        towers = request.query("towers")
        at_sites = any(KINDS[name].subject == "site" for name in names)
        sites = chosen_sites(sites, towers["site"].to_list()) if at_sites else []
        if len(names) > FEW_FILES and jobs != 1:
            # The workers start while the queries run.
            runner.start()
        sheets = _sheets(request, names, sites)
        _report_empty(names, sheets, bool(named), on_skip)
        files = _files(sheets, output, form, is_file)
        check_outputs(files, opened, catalog)
        if label is None:
            label = "Synthetic data" * towers["synthetic"].any()
        finish = Finish(width / MM_PER_INCH if width else None, title, caption, label)
        work = [partial(save, s, path, form, dpi, finish) for path, s in files.items()]
        if len(work) > FEW_FILES and jobs != 1:
            runner("Drawing", work)
        else:
            for job in work:
                job()
    if on_skip and not caption:
        for path, sheet in files.items():
            on_skip(printable(f"The caption of {path}: {sheet.title}. {sheet.caption}"))
    return list(files)


def _sheets(request: PlotRequest, names: list[str], sites: list[str]) -> list[tuple[str, Sheet]]:
    def gather(at_site: bool) -> list[tuple[str, Sheet]]:
        chosen = (name for name in names if (KINDS[name].subject == "site") == at_site)
        return [(name, sheet) for name in chosen for sheet in SHEETS[name](request)]

    sheets = gather(at_site=False)
    for site in sites:
        one_site.stage(request, site)
        sheets += gather(at_site=True)
    return sheets


def _report_empty(
    names: list[str],
    sheets: list[tuple[str, Sheet]],
    named: bool,
    on_skip: Callable[[str], None] | None,
) -> None:
    empty = [name for name in names if name not in dict(sheets)]
    for needs in dict.fromkeys(KINDS[name].needs for name in empty):
        figures = ", ".join(name for name in empty if KINDS[name].needs == needs)
        message = f"Not drawn: {figures}. No flux chosen has {needs}."
        if named or not sheets:
            raise UserError(message)
        if on_skip:
            on_skip(message)


def _files(
    sheets: list[tuple[str, Sheet]], output: Path, form: str, is_file: bool
) -> dict[Path, Sheet]:
    if is_file and len(sheets) > 1:
        raise UserError(
            f"{output} is one file, and there are {len(sheets)} pictures. "
            "Give --output a folder, or name one figure and one --flux."
        )
    stems = ("_".join([name, *map(name_in_file, sheet.about)]) for name, sheet in sheets)
    paths = [output] if is_file else [output / f"{stem}.{form}" for stem in stems]
    return {path: sheet for path, (_, sheet) in zip(paths, sheets, strict=True)}


def name_in_file(name: str) -> str:
    """A name that has to change gets a checksum, so that two names never share a file."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "-", name)[:NAME_IN_FILE]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
