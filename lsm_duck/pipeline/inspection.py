"""Read every input as a build would, keep only a summary, and go on past each problem."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lsm_duck.catalog.discovery import Files, TowerFiles, survey_inputs
from lsm_duck.catalog.spec import Catalog
from lsm_duck.core.empirical_models import parse_name
from lsm_duck.core.errors import UserError
from lsm_duck.core.findings import Finding, finding, gather
from lsm_duck.core.jobs import Runner
from lsm_duck.core.variables import DAY
from lsm_duck.empirical.coverage import obstacle
from lsm_duck.empirical.training import SiteFile, check_installed
from lsm_duck.ingest.averaging import average_tower
from lsm_duck.ingest.checks.evidence import Evidence
from lsm_duck.ingest.checks.guards import judge_model
from lsm_duck.ingest.checks.states import StatesNote, judge_states
from lsm_duck.ingest.checks.twins import judge_towers
from lsm_duck.ingest.run import read_run
from lsm_duck.ingest.states import read_states
from lsm_duck.ingest.tower import read_tower


@dataclass
class SiteSummary:
    # Empty if the tower cannot be read.
    info: dict[str, Any] = field(default_factory=dict)
    period: str = ""
    steps: int = 0
    # Counts of timesteps by flux: with a value, measured, and (by model) with a modelled one too.
    observed: dict[str, int] = field(default_factory=dict)
    measured: dict[str, int] = field(default_factory=dict)
    covered: dict[str, dict[str, int]] = field(default_factory=dict)
    # By variable, the share of timesteps without a value.
    gaps: dict[str, float] = field(default_factory=dict)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    states: dict[str, StatesNote] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


def inspect_inputs(catalog: Catalog, run: Runner) -> tuple[dict[str, SiteSummary], list[Finding]]:
    inputs = survey_inputs(catalog)
    jobs = [
        partial(
            inspect_site,
            catalog,
            site,
            files,
            {model: runs[site] for model, runs in inputs.runs.items() if site in runs},
        )
        for site, files in inputs.towers.items()
    ]
    sites = dict(zip(inputs.towers, run("Reading the inputs", jobs), strict=True))
    findings = inputs.findings + [found for site in sites.values() for found in site.findings]
    findings += judge_towers({name: site.info for name, site in sites.items() if site.info})
    for model in inputs.runs:
        evidence = {name: s.evidence[model] for name, s in sites.items() if model in s.evidence}
        findings += judge_model(model, catalog.models[model], evidence, catalog.analysis.fluxes)
        states = {name: s.states[model] for name, s in sites.items() if model in s.states}
        findings += judge_states(model, catalog.models[model], states)
    if sites and all(site.info for site in sites.values()):
        findings += _training_obstacles(catalog, sites)
    return sites, gather(findings)


def _training_obstacles(catalog: Catalog, sites: dict[str, SiteSummary]) -> Iterator[Finding]:
    # Nothing is written, and an obstacle is judged without the files.
    towers = {name: SiteFile(Path(), site.steps, site.info) for name, site in sites.items()}
    gaps = {name: site.gaps for name, site in sites.items()}
    for model in catalog.trained_models:
        spec = parse_name(model)
        try:
            check_installed(spec)
        except UserError as error:
            yield finding("error", str(error), model=model)
        if cause := obstacle(spec, towers, gaps):
            if model in catalog.named:
                yield finding("error", f"{model} cannot be trained: {cause}.", model=model)
            else:
                yield finding("warning", f"A build will leave it out: {cause}.", model=model)


def inspect_site(catalog: Catalog, site: str, files: TowerFiles, runs: Files) -> SiteSummary:
    fluxes, daily = catalog.analysis.fluxes, catalog.observations.is_daily
    try:
        as_read = read_tower(site, files, catalog.observations.as_read, catalog.analysis)
        tower = average_tower(as_read, DAY, catalog.analysis.measured_pct) if daily else as_read
    except UserError as error:
        return SiteSummary(findings=[finding("error", str(error), site=site)])
    seen = {flux: ~np.isnan(tower.values[flux]) for flux in fluxes}
    summary = SiteSummary(
        info=tower.info,
        period=" to ".join(str(time)[:10] for time in tower.time[[0, -1]]),
        steps=len(tower.time),
        observed={flux: int(seen[flux].sum()) for flux in fluxes},
        measured={flux: int(tower.measured[flux].sum()) for flux in fluxes},
        gaps={name: float(np.isnan(values).mean()) for name, values in as_read.values.items()},
        findings=tower.findings,
    )
    for model, paths in runs.items():
        try:
            run = read_run(model, as_read, paths, catalog.models[model], fluxes, daily=daily)
            if (source := catalog.models[model]).states and run.timing:
                _, summary.states[model] = read_states(
                    model, site, paths, source, run.timing, tower.axis
                )
        except UserError as error:
            summary.findings.append(finding("error", str(error), model=model, site=site))
            continue
        summary.covered[model] = {
            flux: int((seen[flux] & ~np.isnan(values)).sum()) for flux, values in run.fluxes.items()
        }
        summary.evidence[model] = run.evidence
        summary.findings += run.findings
    return summary
