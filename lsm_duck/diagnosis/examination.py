"""Seek conditions on a sample, then measure them on every timestep."""

from itertools import product
from typing import NamedTuple

import polars as pl
from polars import col

from lsm_duck.analysis.conditions.sample import draw_samples
from lsm_duck.analysis.conditions.search import Found, find_conditions
from lsm_duck.analysis.conditions.tallies import (
    BETTER,
    EXCESS,
    WORSE,
    Share,
    Tallies,
    companions,
    tally,
)
from lsm_duck.analysis.contest import SiteRows
from lsm_duck.core.errors import UserError
from lsm_duck.core.text import printable
from lsm_duck.diagnosis.episodes import Runs, impossible_forcing, pool_runs, site_runs
from lsm_duck.diagnosis.estimates import figures
from lsm_duck.diagnosis.grouping import Grouping
from lsm_duck.diagnosis.results import Condition, Figures, Group, SiteShare
from lsm_duck.diagnosis.scope import Scope


class _Measured(NamedTuple):
    """One flux at one site."""

    tallies: pl.DataFrame
    # For each condition.
    runs: list[Runs]


class Examination:
    """With `versions`, the one rival is another version of the model, and gains count too."""

    def __init__(self, scope: Scope, by: str | None, versions: bool) -> None:
        self.scope, self.contest, self._versions = scope, scope.contest, versions
        self.grouping = None if by is None else Grouping(scope, by)
        # As the lake spells it.
        self.by = self.grouping.column if self.grouping else None
        self.samples = draw_samples(self.contest)
        if not self.samples:
            models = ", ".join(f"`{name}`" for name in (self.contest.model, *self.contest.rivals))
            raise UserError(
                f"There is no timestep of {' or '.join(self.contest.fluxes)} "
                f"{'that meets --where and ' * bool(self.contest.only)}"
                f"at which a tower and all of {printable(models)} have a value."
            )
        keys = list(product(self.samples, (WORSE, BETTER) if versions else (WORSE,)))
        self.found: dict[str, list[Found]] = {flux: [] for flux in self.samples}
        self._signs: dict[str, list[int]] = {flux: [] for flux in self.samples}
        for (flux, sign), found in zip(keys, self.contest.each(self._search, keys), strict=True):
            self.found[flux] += found
            self._signs[flux] += [sign] * len(found)
        measured = self.contest.each_site(self._measure)
        self._runs = {flux: [site[flux].runs for site in measured] for flux in self.samples}
        self.tallies = {
            flux: Tallies(
                pl.concat(site[flux].tallies for site in measured), companions(self.contest, flux)
            )
            for flux in self.samples
        }

    def _search(self, key: tuple[str, int]) -> list[Found]:
        flux, sign = key
        sample = self.samples[flux] if sign == WORSE else self.samples[flux].swapped()
        # By the lake's fluxes, so that a flux has the same conditions when asked for alone.
        searches = len(self.contest.settings.analysis.fluxes) * (1 + self._versions)
        return list(find_conditions(sample, searches))

    def _measure(self, rows: SiteRows) -> dict[str, _Measured]:
        groups = self.grouping.numbers(rows) if self.grouping else None
        impossible = impossible_forcing(rows)
        measured = {}
        for flux, found in self.found.items():
            flags = [each.meets(rows) for each in found]
            runs = [
                site_runs(rows, flux, inside, impossible, sign)
                for inside, sign in zip(flags, self._signs[flux], strict=True)
            ]
            measured[flux] = _Measured(tally(rows, flux, flags, by_week=True, groups=groups), runs)
        return measured

    def figures(self, flux: str, rows: pl.DataFrame | None = None) -> Figures:
        """Of some rows of the flux's tallies, or of all."""
        every, analysis = self.tallies[flux].rows, self.contest.settings.analysis
        total = int(every["n"].sum())
        return figures(every if rows is None else rows, total, analysis, self._versions)

    def coverage_pct(self, flux: str) -> float:
        return 100 * int(self.tallies[flux].rows["n"].sum()) / self.scope.observed(flux)

    def groups(self, flux: str) -> tuple[Group, ...]:
        """Those of `by`."""
        if not self.grouping:
            return ()
        parts = self.tallies[flux].rows.partition_by("group_number", as_dict=True)
        return tuple(
            Group(self.grouping.names[number], self.figures(flux, parts[number,]))
            for (number,) in sorted(parts)
        )

    def elsewhere(self, flux: str) -> Figures | None:
        rows = self.tallies[flux].outside([share.number for share in self._shares(flux, WORSE)])
        return self.figures(flux, rows) if len(rows) else None

    def conditions(self, flux: str, sign: int) -> tuple[Condition, ...]:
        return tuple(self._condition(flux, sign, share) for share in self._shares(flux, sign))

    def _shares(self, flux: str, sign: int) -> list[Share]:
        indices = [index for index, own in enumerate(self._signs[flux]) if own == sign]
        return list(self.tallies[flux].shares(indices, sign))

    def _condition(self, flux: str, sign: int, share: Share) -> Condition:
        found, inside = self.found[flux][share.number], self.tallies[flux].inside(share.number)
        return Condition(
            words=found.words,
            predicate=found.predicate,
            bounds=found.bounds,
            confirmed_on=found.confirmed_on,
            excess_pct=share.excess_pct,
            concentration=share.concentration,
            figures=self.figures(flux, inside),
            sites=site_shares(inside),
            episodes=pool_runs([site[share.number] for site in self._runs[flux]], sign),
            means=tuple(self.tallies[flux].means(share.number)),
        )


def site_shares(tallies: pl.DataFrame) -> tuple[SiteShare, ...]:
    """The largest first. There are none if there is neither excess nor gain."""
    sites = tallies.group_by("site", maintain_order=True).agg(col("n").sum(), excess=EXCESS.sum())
    total = float(sites["excess"].sum())
    shares = (SiteShare(site, n, 100 * own / total) for site, n, own in sites.rows() if total)
    return tuple(sorted(shares, key=lambda share: -share.excess_pct))
