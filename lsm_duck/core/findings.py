"""Something noticed or repaired in the inputs: one row of the `findings` table."""

import re
from collections.abc import Iterable
from typing import Literal, NotRequired, TypedDict

from lsm_duck.core.names import abridge

Severity = Literal["info", "warning", "error"]


class Finding(TypedDict):
    """A plain dict, so that it passes unchanged through JSON and between processes."""

    severity: Severity
    model: str | None
    site: str | None
    variable: str | None
    message: str
    # These two gather and order warnings: a word for the cause, and the share of values that it
    # touches. Without a cause, warnings that differ only in their numbers have the same one.
    cause: NotRequired[str]
    share: NotRequired[float]


def finding(
    severity: Severity,
    message: str,
    *,
    model: str | None = None,
    site: str | None = None,
    variable: str | None = None,
    cause: str | None = None,
    share: float = 0.0,
) -> Finding:
    """An `error` stops the build. Other findings are shared, so they hold no local path."""
    found = Finding(severity=severity, model=model, site=site, variable=variable, message=message)
    if cause and severity == "warning":
        found["cause"], found["share"] = cause, share
    return found


def gather(findings: Iterable[Finding]) -> list[Finding]:
    """One warning for each cause in the models, or in the towers, with the worst first.

    The warning is that of the worst case, and names the others. Those follow as notes.
    """
    causes: dict[tuple[bool, str], list[Finding]] = {}
    others = []
    for found in findings:
        if found["severity"] == "warning":
            cause = found.get("cause") or re.sub(r"[\d,.]+", "", found["message"])
            causes.setdefault((found["model"] is None, cause), []).append(found)
        else:
            others.append(found)
    warnings, notes = [], []
    for cases in sorted(causes.values(), key=lambda cases: -max(map(_share, cases))):
        worst, *rest = sorted(cases, key=_share, reverse=True)
        warnings.append(_row(worst, "warning", _likewise(worst, rest)))
        notes += [_row(case, "info") for case in rest]
    return warnings + notes + others


def _share(found: Finding) -> float:
    """A warning that gives none is about the experiment as a whole."""
    return found.get("share", 1.0)


def _likewise(worst: Finding, rest: list[Finding]) -> str:
    sites: dict[str, dict[str, None]] = {}
    for case in sorted(rest, key=lambda case: case["site"] or ""):
        model = case["model"] if case["model"] != worst["model"] else None
        what = "'s ".join(filter(None, (model, case["variable"])))
        sites.setdefault(what, {})[case["site"] or ""] = None
    together: dict[str, list[str]] = {}
    for what, names in sites.items():
        together.setdefault(abridge(filter(None, names)), []).append(what)
    places = (
        (f"for {abridge(whats)}" * any(whats) + f" at {where}" * bool(where)).strip()
        for where, whats in together.items()
    )
    listed = abridge(filter(None, places), separator="; ")
    return f" The same holds {listed}." if listed else ""


def _row(found: Finding, severity: Severity, ending: str = "") -> Finding:
    return finding(
        severity,
        found["message"] + ending,
        model=found["model"],
        site=found["site"],
        variable=found["variable"],
    )
