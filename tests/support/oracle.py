"""Scores and controls of an `Experiment` in plain NumPy, sharing no code with the product."""

import zlib

import numpy as np

from benchmarks.baseline import LIMITS, badness, metric_suite, saturation_pa


class Oracle:
    def __init__(self, experiment, flux):
        self.experiment, self.flux = experiment, flux
        self.settings = experiment.catalog["analysis"]
        sites = experiment.sites
        self.site = np.repeat(sites, [len(experiment.observed[s][flux]) for s in sites])
        self.weather = {
            name: np.concatenate([experiment.weather[s][name] for s in sites]).astype("f8")
            for name in [*LIMITS, "Psurf"]
        }
        self.observed = np.concatenate([experiment.observed[s][flux] for s in sites]).astype("f8")
        count = self.settings["bins"]
        self.bins = {
            name: np.nan_to_num(
                np.floor((self.weather[name] - lo) * count / (hi - lo)).clip(0, count - 1), nan=-1
            )
            for name, (lo, hi) in LIMITS.items()
        }
        self.cell = np.unique(np.column_stack([*self.bins.values()]), axis=0, return_inverse=True)[
            1
        ]
        # The record starts on a Friday, four days into its week.
        days = np.concatenate([np.arange((self.site == s).sum()) // 48 for s in sites])
        self.odd = (days + 4) // 7 % 2 == 1

    def series(self, model):
        runs = self.experiment.runs[model]
        return np.concatenate(
            [
                runs.get(s, {}).get(self.flux, np.full((self.site == s).sum(), np.nan))
                for s in self.experiment.sites
            ]
        ).astype("f8")

    def losses(self, model):
        """Which timesteps are judged, and which are lost."""
        best = np.max(
            [abs(self.series(m) - self.observed) for m in self.experiment.catalog["best"]], axis=0
        )
        error = abs(self.series(model) - self.observed)
        return ~np.isnan(error + best), error > best

    def dropped(self, model, threshold, cell, chosen_on=True):
        n, lost = (np.bincount(cell, flags & chosen_on) for flags in self.losses(model))
        return ((n > 0) & (100 * lost >= threshold * n))[cell]

    def keeps(self, model, name, control=None):
        if not name.startswith("lrf"):
            w, es = self.weather, saturation_pa(self.weather["Tair"])
            return {
                "none": True,
                "daytime": w["SWdown"] > 10,
                "windy": w["Wind"] > 2,
                "physical": (w["Qair"] <= 0.622 * es / (w["Psurf"] - es)) & (w["VPD"] * 100 <= es),
                "warm": (w["Tair"] > 295) & (w["VPD"] > 5),
            }[name]
        threshold, cell = int(name[3:]), self.cell.copy()
        if control == "held_out":
            by_even, by_odd = (
                self.dropped(model, threshold, cell, w) for w in (~self.odd, self.odd)
            )
            return ~np.where(self.odd, by_even, by_odd)
        for site in self.experiment.sites if control == "shuffled" else ():
            generator = np.random.default_rng(
                [self.settings.get("seed", 0), zlib.crc32(site.encode())]
            )
            cell[self.site == site] = generator.permutation(cell[self.site == site])
        return ~self.dropped(model, threshold, cell)

    def contests(self, model, name="none", control=None):
        """The model's badness by site and metric, the benchmarks' too, and the share removed."""
        simulated = self.series(model)
        paired = ~np.isnan(simulated + self.observed)
        keep = paired & self.keeps(model, name, control)
        benchmarks = [self.series(each) for each in self.experiment.catalog["benchmarks"]]
        mine, scale = [], []
        for site in self.experiment.sites:
            own = keep & (self.site == site)
            theirs = own if control == "like_for_like" else paired & (self.site == site)
            masks = [theirs & ~np.isnan(each) for each in benchmarks]
            if min(mask.sum() for mask in [own, *masks]) > 1:
                mine.append(self._bad(simulated, own))
                scale.append([self._bad(*each) for each in zip(benchmarks, masks, strict=True)])
        return np.array(mine), np.swapaxes(scale, 0, 1), 100 * (1 - keep.sum() / paired.sum())

    def score(self, model, name, control=None):
        """iNMV, its median and the share removed."""
        own, scale, removed = self.contests(model, name, control)
        terms = (own - scale.min(0)) / np.ptp(scale, axis=0)
        return np.nanmean(terms), np.nanmedian(terms), removed

    def _bad(self, simulated, mask):
        return badness(metric_suite(self.observed[mask], simulated[mask]))
