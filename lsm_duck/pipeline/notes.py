"""What steps tell the rest of the build. Each is a plain dict, which the ledger keeps as JSON."""

from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from lsm_duck.core.findings import Finding
from lsm_duck.ingest.checks.evidence import Evidence, StampReading


class TowerNote(TypedDict):
    # As ingest gave it.
    info: dict[str, Any]
    rows: int
    first_time: str
    last_time: str
    # By variable, its least and greatest value.
    ranges: dict[str, list[float]]
    # By variable, the percentages of timesteps that are present and that are measured.
    quality: dict[str, list[float]]
    findings: list[Finding]


class StoredTower(NamedTuple):
    site: str
    file: Path
    note: TowerNote


class RunNote(TypedDict):
    # By flux, how many timesteps have a value.
    fluxes: dict[str, int]
    evidence: Evidence
    timing: StampReading | None
    findings: list[Finding]


class TrainingNote(TypedDict):
    # By site, the fluxes that were predicted there.
    fluxes: dict[str, list[str]]
    findings: list[Finding]
    # Why the model cannot be trained at all.
    failure: str | None
