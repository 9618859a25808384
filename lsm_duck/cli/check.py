"""`lsm-duck check`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import click

from lsm_duck.cli.options import catalog_option, resource_options
from lsm_duck.core.findings import Finding, finding
from lsm_duck.core.names import abridge
from lsm_duck.core.text import counted, percent, text_table
from lsm_duck.core.variables import DAY

if TYPE_CHECKING:
    from lsm_duck.pipeline.inspection import SiteSummary

# Past these, only --all shows the rest.
MOST_ROWS = 200
MOST_FINDINGS = 8

Row = tuple[str, ...]


@click.command()
@catalog_option
@click.option("--all", "everything", is_flag=True, help="Show every site and note, however many.")
@resource_options
def command(
    catalog: Path, everything: bool, jobs: int | None, memory: str | None, scheduler: str | None
) -> None:
    """Read every input without building, and show its coverage and all problems.

    The exit status is 1 if a problem would stop a build.

    \b
    Example:
      lsm-duck check --catalog data_catalog.yaml
    """
    from lsm_duck.analysis.derived import driver_problems
    from lsm_duck.analysis.filters import filter_problems
    from lsm_duck.catalog.load import load_catalog
    from lsm_duck.pipeline.executor import open_runner
    from lsm_duck.pipeline.inspection import inspect_inputs

    spec = load_catalog(catalog)
    with open_runner(jobs, memory, scheduler) as run:
        sites, findings = inspect_inputs(spec, run)
    fluxes = spec.analysis.fluxes
    findings += [
        finding("error", each) for each in (*driver_problems(spec), *filter_problems(spec))
    ]
    readable = {name: site for name, site in sites.items() if site.info}
    _show_table(
        "Towers: share of timesteps with a value (and measured)", _tower_rows(readable, fluxes)
    )
    refused = {
        (found["model"], found["site"]) for found in findings if found["severity"] == "error"
    }
    complete = everything or len(spec.models) * len(readable) <= MOST_ROWS
    title = "Models: share of the tower's values that the model covers"
    _show_table(
        title if complete else f"{title} (--all lists the complete sites too)",
        _model_rows(spec.models, readable, fluxes, refused, complete),
    )
    for severity, heading in (("info", "Notes"), ("warning", "Warnings"), ("error", "Errors")):
        _show_findings(heading, [f for f in findings if f["severity"] == severity], everything)
    if errors := sum(found["severity"] == "error" for found in findings):
        raise click.ClickException(f"{counted(errors, 'problem')} would stop a build.")
    click.echo("Nothing in the inputs would stop a build. Next: lsm-duck build")


def _share(part: int, whole: int) -> str:
    return percent(100 * part / whole, 1).replace(" ", "") if part and whole else "-"


def _tower_rows(sites: dict[str, "SiteSummary"], fluxes: tuple[str, ...]) -> list[Row]:
    rows: list[Row] = [("site", "period", "step", "timesteps", *fluxes)]
    for name, site in sites.items():
        shares = (
            f"{_share(site.observed[f], site.steps)} ({_share(site.measured[f], site.steps)})"
            for f in fluxes
        )
        step = "1 day" if (seconds := site.info["step_seconds"]) == DAY else f"{seconds // 60} min"
        rows.append((name, site.period, step, f"{site.steps:,}", *shares))
    return rows


def _model_rows(
    models: Iterable[str],
    sites: dict[str, "SiteSummary"],
    fluxes: tuple[str, ...],
    refused: set,
    complete: bool,
) -> list[Row]:
    def shares(model: str, among: list["SiteSummary"]) -> Iterator[str]:
        for flux in fluxes:
            covered = sum(site.covered.get(model, {}).get(flux, 0) for site in among)
            yield _share(covered, sum(site.observed[flux] for site in among))

    rows: list[Row] = [("model", "site", *fluxes)]
    for model in models:
        if len(sites) > 1:
            rows.append((model, f"all {len(sites)}", *shares(model, list(sites.values()))))
        for name, site in sites.items():
            covered = site.covered.get(model)
            if covered is None:
                rows.append((model, name, "refused" if (model, name) in refused else "no file"))
            elif complete or not covered or any(n < site.observed[f] for f, n in covered.items()):
                rows.append((model, name, *shares(model, [site])))
    return rows


def _show_table(title: str, rows: list[Row]) -> None:
    if len(rows) > 1:
        header, *body = [(*row, *[""] * (len(rows[0]) - len(row))) for row in rows]
        click.echo(f"{title}\n{indent(text_table(header, body, left=len(header)), '  ')}\n")


def _show_findings(heading: str, findings: list[Finding], everything: bool) -> None:
    """The same message at many sites is shown once."""
    by_model: dict[str | None, dict[str, list[str]]] = {}
    for found in findings:
        sites = by_model.setdefault(found["model"], {}).setdefault(found["message"], [])
        sites += filter(None, [found["site"]])
    lines = []
    for model, messages in by_model.items():
        shown = len(messages) if everything or len(findings) <= 5 * MOST_FINDINGS else MOST_FINDINGS
        for message, sites in list(messages.items())[:shown]:
            who = " at ".join(
                filter(None, (model, abridge(sites, len(sites) if everything else 4)))
            )
            # An error's message says whose it is, because a build shows it alone.
            lines.append(f"{who}: {message}" if who and heading != "Errors" else message)
        if len(messages) > shown:
            lines.append(f"{model or 'Towers'}: {len(messages) - shown} more; --all shows them.")
    if lines:
        click.echo("\n- ".join((heading, *(line.replace("\n", "\n  ") for line in lines))) + "\n")
