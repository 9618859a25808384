"""Whose files are being read: the catalog's settings for them, and what is noticed on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.lines import flow
from lsm_duck.catalog.spec import Source, setting_for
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
    # For a tower: the catalog's `observations.keep`.
    keep: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    # Names in a table's site column that look like this site's, where it has no rows.
    near_names: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.settings = self.source.at(self.site)

    def note(
        self,
        severity: Severity,
        message: str,
        variable: str | None = None,
        cause: str | None = None,
        share: float = 0.0,
    ) -> None:
        model = self.name if self.is_model else None
        found = finding(
            severity, message, model=model, site=self.site, variable=variable, cause=cause,
            share=share,
        )  # fmt: skip
        if found not in self.findings:
            self.findings.append(found)

    def keeps(self, what: str) -> bool:
        """Whether the catalog wants these values as they are, whatever the checks say."""
        if self.is_model:
            return f"{what} values" in self.settings.confirm
        return what in (setting_for(self.keep, self.site) or ())

    def how_to_keep(self, what: str) -> str:
        if self.is_model:
            confirmed = flow((*self.source.confirm, f"{what} values"))
            return f"To keep them, add `confirm: {confirmed}` to the model's entry."
        own = (*(setting_for(self.keep, self.site) or ()), what)
        others = {s: kept for s, kept in self.keep.items() if s.casefold() != self.site.casefold()}
        return f"To keep them, add `keep: {flow(others | {self.site: own})}` under `observations`."

    def leave_out(
        self, values: dict[str, NDArray], name: str, rows: NDArray, cause: str, words: str
    ) -> None:
        """Make some rows of a variable missing, with a warning whose sentence `words` completes."""
        if not (count := int(np.count_nonzero(rows))) or self.keeps(name):
            return
        total = int(np.count_nonzero(~np.isnan(values[name])))
        values[name] = np.where(rows, np.float32(np.nan), values[name])
        extent = "All its" if count == total else f"{count:,} of its {total:,}"
        message = f"{name} {words}. {extent} values are left out. {self.how_to_keep(name)}"
        self.note("warning", message, name, cause, count / total)

    def refusal(self, file: object, problem: str, *candidates: dict[str, Any]) -> UserError:
        """Each candidate is a setting that would settle the problem, if it is the true one."""
        who = f"{self.name} at {self.site}" if self.is_model else self.site
        message = f"{who}: {file}: {problem}"
        if candidates:
            listed = " or ".join(f"`{flow(settings)[1:-1]}`" for settings in candidates)
            section = "models" if self.is_model else "observations"
            # Where the site has settings of its own, only those take effect.
            entry = self.name if self.settings is self.source else f"{self.name}.sites.{self.site}"
            message += f" Under `{section}.{entry}`, beside `path`, add what is true: {listed}."
        return UserError(message)
