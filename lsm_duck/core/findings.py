"""Something noticed or repaired in the inputs: one row of the `findings` table."""

from typing import Literal, TypedDict

Severity = Literal["info", "warning", "error"]


class Finding(TypedDict):
    """A plain dict, so that it passes unchanged through JSON and between processes."""

    severity: Severity
    model: str | None
    site: str | None
    variable: str | None
    message: str


def finding(
    severity: Severity,
    message: str,
    *,
    model: str | None = None,
    site: str | None = None,
    variable: str | None = None,
) -> Finding:
    """An `error` stops the build. Other findings are shared, so they hold no local path."""
    return Finding(severity=severity, model=model, site=site, variable=variable, message=message)
