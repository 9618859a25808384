"""Results pooled anew over a choice of sites, by the build's own analysis, without filters."""

from pathlib import Path

import polars as pl

from lsm_duck.analysis.fingerprints import pool_pixels
from lsm_duck.analysis.losses import flag_losses
from lsm_duck.analysis.results import Sources, write_result
from lsm_duck.analysis.scoring import gather_statistics, score_site
from lsm_duck.analysis.selections import FEW_SITES, SLOTS, UNFILTERED
from lsm_duck.bundle.selection import Selection
from lsm_duck.catalog.spec import MEAN_MODEL, Analysis
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.reader import Lake

# With few sites a build resamples weeks, which takes too long for an export.
RESAMPLED = ("score_intervals", "head_to_head", "fingerprint_intervals")
POOLED = ("scores", "ranks", "metric_ranks", "fingerprints", "combined_fingerprints", "edges")
REPOOLED = (*RESAMPLED, *POOLED, "similarity")


class Repooling:
    def __init__(self, lake: Lake, selection: Selection, scratch: Path) -> None:
        self.grid, self.roles, self.scratch = lake.grid, selection.roles, scratch
        settings = lake.provenance["analysis"]
        self.analysis = Analysis(**{k: settings[k] for k in ("as_published", "seed", "resamples")})
        # By name, as in a build, so that the resamples are the same.
        self.timesteps = lake.site_files("timesteps", sorted(selection.sites))
        self.simulations = {
            model: lake.site_files("simulations", self.timesteps, model)
            for model in selection.models
        }
        self.files: dict[str, list[Path]] = {}
        self._score_sites()
        evaluated = self.roles["evaluated"] if self.roles["best"] and self.grid.pairs else []
        for start in range(0, len(evaluated), SLOTS):
            self._pool_fingerprints(evaluated[start : start + SLOTS])

    def table(self, name: str) -> pl.DataFrame:
        sources = {"files": self.files, "roles": self.roles, "analysis": self.analysis}
        write_result(name, out := self.scratch / f"{name}.parquet", sources=sources)
        rows = pl.DataFrame(read_table(out))
        if name == "scores":
            # The mean of the models is scored for the ranks alone.
            return rows.filter(pl.col("model") != MEAN_MODEL)
        if name not in RESAMPLED:
            return rows
        keys = ["model", "flux"]
        sites = Sources(self.files, self.roles, self.analysis).statistics().group_by(keys)
        enough = sites.agg(pl.col("site").n_unique()).filter(pl.col("site") >= FEW_SITES)
        return rows.join(enough, on=keys, how="semi", maintain_order="left")

    def _new_file(self, kind: str) -> Path:
        files = self.files.setdefault(kind, [])
        files.append(self.scratch / f"{kind}-{len(files)}")
        return files[-1]

    def _score_sites(self) -> None:
        mean = [MEAN_MODEL] if len(self.roles["evaluated"]) > 1 else []
        scored = [*self.simulations, *mean]
        for index, (site, timesteps) in enumerate(self.timesteps.items()):
            inputs = {
                "site": site,
                "index": index,
                "timesteps": timesteps,
                "simulations": {m: at[site] for m, at in self.simulations.items() if site in at},
                "roles": self.roles,
                "slots": [],
                "kept": {},
                "dropped": {},
                "requests": {model: [UNFILTERED] for model in scored},
            }
            score_site(inputs, self._new_file("site_statistics"))
        outputs = [(model, None, self._new_file("statistics")) for model in scored]
        gather_statistics(self.files["site_statistics"], outputs)

    def _pool_fingerprints(self, models: list[str]) -> None:
        series = [(slot, flux) for slot in range(len(models)) for flux in DEFAULT_FLUXES]
        pixels = [self._new_file("pixels") for _ in self.timesteps]
        for index, (site, timesteps) in enumerate(self.timesteps.items()):
            runs = [self.simulations[model].get(site) for model in models]
            files = index, site, timesteps, runs
            flag_losses([files], series, self.grid, {"pixels": pixels[index]})
        resampling = self.analysis.resamples, self.analysis.seed
        for slot, model in enumerate(models):
            for kind, draws in (("fingerprint", None), ("pixel_intervals", resampling)):
                file = self._new_file(kind)
                if not pool_pixels(
                    model, slot, DEFAULT_FLUXES, pixels, (), (), self.grid, draws, file
                ):
                    self.files[kind].remove(file)
