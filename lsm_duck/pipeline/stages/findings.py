"""The `findings` table: what reading, training and binning had to say."""

from collections.abc import Iterator
from typing import Any

from lsm_duck.catalog.document import abridge
from lsm_duck.findings import Finding, finding
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.stages.inputs import input_findings
from lsm_duck.variables import FLUXES, UNITS

WITHOUT = {"benchmarks": "iNMV", "best": "losses"}


def all_findings(session: Session) -> list[dict[str, Any]]:
    found = [*input_findings(session), *_training(session), *_role_gaps(session), *_clamps(session)]
    return [dict(each) for each in sorted(found, key=lambda each: each["severity"] != "warning")]


def _training(session: Session) -> Iterator[Finding]:
    for model, step in session.plan.trained.items():
        note = session.store.note(step)
        yield from note["findings"]
        if note["failure"]:
            yield finding("warning", f"Not trained, and left out: {note['failure']}.", model=model)
    for role, result in WITHOUT.items():
        if getattr(session.catalog, role) and not session.roles[role]:
            message = f"The default `{role}` could not be trained, so no model gets {result}."
            yield finding("warning", message)


def _role_gaps(session: Session) -> Iterator[Finding]:
    """One benchmark or best model without a site takes that site from every evaluated model."""
    roles = session.roles
    for flux in FLUXES:
        needed = [
            site
            for site in session.plan.towers
            if any(flux in session.fluxes(model, site) for model in roles["evaluated"])
        ]
        for role, result in WITHOUT.items():
            for model in roles[role]:
                if lacking := [site for site in needed if flux not in session.fluxes(model, site)]:
                    message = (
                        f"It is one of the `{role}` but has no {flux} at {abridge(lacking)}, "
                        f"so no model gets {result} for {flux} there."
                    )
                    yield finding("warning", message, model=model, variable=flux)


def _clamps(session: Session) -> Iterator[Finding]:
    for site, step in session.plan.timesteps.items():
        for driver, count in session.store.note(step)["clamped"].items():
            low, high = session.grid.limits[driver]
            message = (
                f"{count:,} values outside {low:g} to {high:g} {UNITS[driver]} "
                "were clamped into the outer bins."
            )
            yield finding("info", message, site=site, variable=driver)
