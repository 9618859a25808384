"""Seek conditions on a sample, then measure them on every timestep."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import product

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsm_duck.diagnosis.contest import Contest
from lsm_duck.diagnosis.episodes import Runs, pool_runs, site_runs
from lsm_duck.diagnosis.results import Condition, Figures, SiteShare
from lsm_duck.diagnosis.search import Found, find_conditions
from lsm_duck.diagnosis.sources import in_threads
from lsm_duck.diagnosis.tallies import Sums, figures
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.templates import render

WORSE, BETTER = 1, -1


class Survey:
    """With `versions`, the one rival is another version of the model, and gains count too."""

    def __init__(self, contest: Contest, versions: bool) -> None:
        self.contest, self.sources, self.versions = contest, contest.sources, versions
        self.signs = (WORSE, BETTER) if versions else (WORSE,)
        self.thresholds, self.samples = contest.draw_samples()
        keys = list(product(self.samples, self.signs))
        self.found = dict(zip(keys, in_threads(self._search, keys), strict=True))
        found = [each for conditions in self.found.values() for each in conditions]
        self._predicates = sorted({each.predicate for each in found})
        self._drivers = {bound.driver for each in found for bound in each.bounds}
        self._query = render("diagnosis/membership", predicates=self._predicates)
        # By what was measured, and then by site.
        self._sums: dict[Hashable, dict[str, Sums]] = defaultdict(dict)
        self._runs: dict[Hashable, list[Runs]] = defaultdict(list)
        measured = self.sources.each_site(self._measure)
        for site, (sums, runs) in zip(self.sources.sites, measured, strict=True):
            for key in sums:
                self._sums[key][site] = sums[key]
            for key in runs:
                self._runs[key].append(runs[key])

    def _search(self, key: tuple[str, int]) -> list[Found]:
        flux, sign = key
        sample = self.samples[flux] if sign == WORSE else self.samples[flux].swapped()
        return list(find_conditions(sample, self.thresholds, self.sources.seed))

    def _measure(self, site: str) -> tuple[dict[Hashable, Sums], dict[Hashable, Runs]]:
        weather = read_table(self.sources.observations[site], ["time", *self._drivers])
        flags = select(self._query, observations=weather)
        time, weeks = weather["time"].to_numpy(), flags["week"].to_numpy()
        step = self.sources.step_seconds[site]
        sums: dict[Hashable, Sums] = {}
        runs: dict[Hashable, Runs] = {}
        for flux in self.samples:
            each = Sums.of(self.contest.errors(site, flux))
            sums[flux] = each.by_week(weeks, each.n)
            for sign in self.signs:
                left = each.n
                for found in self.found[flux, sign]:
                    key, inside = (flux, sign, found), each.n & self._meets(flags, found)
                    sums[key] = each.by_week(weeks, inside)
                    sums[*key, "new"] = each.by_week(weeks, inside & left)
                    runs[key] = site_runs(site, time, step, inside, each, sign)
                    left = left & ~inside
                if self.found[flux, sign]:
                    sums[flux, sign] = each.by_week(weeks, left)
        return sums, runs

    def _meets(self, flags: pa.Table, found: Found) -> NDArray[np.bool_]:
        return flags[f"meets_{self._predicates.index(found.predicate)}"].to_numpy()

    def sites(self, flux: str) -> list[str]:
        """Those that have a timestep of this flux."""
        return [site for site, sums in self._sums[flux].items() if len(sums.n)]

    def overall(self, flux: str, sites: Sequence[str] | None = None) -> Figures:
        return self._figures(flux, [self._sums[flux][site] for site in sites or self.sites(flux)])

    def elsewhere(self, flux: str) -> Figures | None:
        sites = [sums for sums in self._sums[flux, WORSE].values() if len(sums.n)]
        return self._figures(flux, sites) if sites else None

    def _figures(self, flux: str, sites: Sequence[Sums]) -> Figures:
        total = float(sum(sums.n.sum() for sums in self._sums[flux].values()))
        return figures(sites, total, self.sources, self.versions)

    def _excess(self, key: Hashable) -> float:
        return float(sum(sums.excess.sum() for sums in self._sums[key].values()))

    def conditions(self, flux: str, sign: int) -> tuple[Condition, ...]:
        keys = [(flux, sign, found) for found in self.found[flux, sign]]
        added = [max(sign * self._excess((*key, "new")), 0) for key in keys]
        # Doing better than the reference elsewhere does not raise a share above 100 %.
        total = sum(added) + max(sign * self._excess((flux, sign)), 0)
        return tuple(
            self._condition(*key, 100 * excess / total)
            for key, excess in zip(keys, added, strict=True)
            if excess and sign * self._excess(key) > 0
        )

    def _condition(self, flux: str, sign: int, found: Found, excess_pct: float) -> Condition:
        key = flux, sign, found
        total = self._excess(key)
        shares = (
            SiteShare(site, int(sums.n.sum()), 100 * float(sums.excess.sum()) / total)
            for site, sums in self._sums[key].items()
            if len(sums.n)
        )
        return Condition(
            words=" and ".join(bound.words() for bound in found.bounds),
            predicate=found.predicate,
            bounds=found.bounds,
            confirmed_on=found.confirmed_on,
            excess_pct=excess_pct,
            figures=self._figures(flux, list(self._sums[key].values())),
            sites=tuple(sorted(shares, key=lambda share: -share.excess_pct)),
            episodes=pool_runs(self._runs[key], sign),
        )
