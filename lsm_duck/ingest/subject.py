"""Whose files are being read: the catalog's settings for them, and what is noticed on the way."""

from dataclasses import dataclass, field
from typing import Any

from lsm_duck.catalog.lines import changed, entry_line
from lsm_duck.catalog.spec import Source
from lsm_duck.core.errors import UserError
from lsm_duck.core.findings import Finding, Severity, finding


@dataclass
class Subject:
    # A model's name, or "met" or "flux".
    name: str
    site: str
    source: Source
    is_model: bool = True
    findings: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.settings = self.source.at(self.site)

    def note(self, severity: Severity, message: str, variable: str | None = None) -> None:
        model = self.name if self.is_model else None
        found = finding(severity, message, model=model, site=self.site, variable=variable)
        if found not in self.findings:
            self.findings.append(found)

    def refusal(self, file: object, problem: str, *options: dict[str, Any]) -> UserError:
        """Each option is the settings of one catalog line that would settle the problem."""
        who = f"{self.name} at {self.site}" if self.is_model else self.site
        message = f"{who}: {file}: {problem}"
        if options:
            # Only a site's own line would take effect where the site has settings already.
            site = None if self.settings is self.source else self.site
            lines = (entry_line(self.name, changed(self.source, site, **o)) for o in options)
            section = "models" if self.is_model else "observations"
            message += f" Under `{section}`, write:\n  " + "\nor:\n  ".join(lines)
        return UserError(message)
