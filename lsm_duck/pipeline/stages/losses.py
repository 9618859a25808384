"""Losses for a batch of models: flags by site, then cells and fingerprints pooled over sites."""

from pathlib import Path

from lsm_duck.analysis.selections import FEW_SITES, NO_CONTROL, SHUFFLED
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.steps import Step

# A job handles about this many timesteps, so memory does not grow with the number of sites.
PART_ROWS = 400_000


def scored_sites(session: Session, model: str, flux: str) -> list[str]:
    timesteps, note = session.plan.timesteps, session.store.note
    return [
        site
        for site in session.plan.towers
        if flux in session.fluxes(model, site) and flux in note(timesteps[site])["scored"]
    ]


def sparse_fluxes(session: Session, model: str) -> list[str]:
    """The fluxes that the model has at too few sites for sites to be resampled."""
    return [
        flux for flux in DEFAULT_FLUXES if 0 < len(scored_sites(session, model, flux)) < FEW_SITES
    ]


def _blocks(session: Session, job_rows: int) -> list[list[str]]:
    """The sites, in jobs of about `job_rows` timesteps."""
    blocks: list[list[str]] = []
    room = 0
    for site in session.sites:
        rows = session.tower(site)["rows"]
        if rows > room:
            blocks.append([])
            room = job_rows
        blocks[-1].append(site)
        room -= rows
    return blocks


class Losses:
    """The passes over one batch. A model's place in `models` is its slot in the flags."""

    def __init__(self, session: Session, models: list[str], scratch: Path) -> None:
        self.session, self.models, self.scratch = session, models, scratch
        self.series = [
            (slot, flux)
            for slot, model in enumerate(models)
            for flux in DEFAULT_FLUXES
            if scored_sites(session, model, flux)
        ]
        rows = sum(session.tower(site)["rows"] for site in session.sites)
        # A small experiment still gets a few jobs, so that it has a use for a few cores.
        job_rows = min(PART_ROWS, max(rows // 4, PART_ROWS // 4))
        self.parts, self.blocks = -(-rows // job_rows), _blocks(session, job_rows)

    def _by_block(self, name: str) -> list[Path]:
        return [self.scratch / f"{name}-{index}" for index in range(len(self.blocks))]

    def dropped_files(self, cells: str) -> list[Path]:
        return [self.scratch / f"dropped-{cells}-{part}" for part in range(self.parts)]

    def flag(self, poolings: set[str], pixels: list[Step]) -> None:
        """`poolings` of cells and the `pixels` steps decide what each site hands on."""
        session = self.session
        outputs = {"flags"} if poolings - {SHUFFLED} else set()
        outputs |= {"shuffled_flags"} if SHUFFLED in poolings else set()
        outputs |= {"pixels"} if pixels else set()
        weekly = {
            (self.models.index(step.model), flux)
            for step in pixels
            if step.kind == "pixel_intervals" and step.model is not None
            for flux in sparse_fluxes(session, step.model)
        }
        outputs |= {"weekly_pixels"} if weekly else set()
        paths = {name: self._by_block(name) for name in outputs}
        jobs = [
            {
                "sites": [self._site_files(site) for site in block],
                "series": self.series,
                "weekly_series": sorted(weekly),
                "grid": session.grid,
                "parts": self.parts,
                "seed": session.catalog.analysis.seed,
                "out": {name: paths[name][index] for name in outputs},
            }
            for index, block in enumerate(self.blocks)
        ]
        session.run(
            "Finding losses", "lsm_duck.analysis.losses.flag_losses", jobs if outputs else []
        )

    def _site_files(self, site: str) -> tuple[int, str, Path, list[Path | None]]:
        session = self.session
        runs = session.simulation_files(self.models, site)
        timesteps = session.store.path(session.plan.timesteps[site])
        return session.site_index[site], site, timesteps, [runs.get(m) for m in self.models]

    def pool_cells(self, poolings: set[str], counts: list[Step]) -> None:
        session, store = self.session, self.session.store
        flags = {
            cells: self._by_block("shuffled_flags" if cells == SHUFFLED else "flags")
            for cells in poolings
        }
        jobs = [
            {
                "flag_files": flags[cells],
                "part": part,
                "sites": len(session.sites),
                "series": self.series,
                "cells": cells,
                "thresholds": session.catalog.analysis.thresholds,
                "counts_out": {
                    self.models.index(str(step.model)): store.path(step, part=part)
                    for step in counts
                    if cells == NO_CONTROL
                },
                "dropped_out": out,
            }
            for cells in sorted(poolings)
            for part, out in enumerate(self.dropped_files(cells))
        ]
        session.run("Pooling cells", "lsm_duck.analysis.cells.pool_cells", jobs)
        for step in counts:
            store.finish(step, paths=[store.path(step, part=part) for part in range(self.parts)])

    def pool_pixels(self, steps: list[Step]) -> None:
        session, analysis = self.session, self.session.catalog.analysis
        jobs = []
        for step in steps:
            slot = self.models.index(str(step.model))
            is_intervals = step.kind == "pixel_intervals"
            jobs.append(
                {
                    "model": step.model,
                    "slot": slot,
                    "fluxes": [flux for owner, flux in self.series if owner == slot],
                    "site_files": self._by_block("pixels"),
                    "week_files": self._by_block("weekly_pixels"),
                    "weekly_fluxes": sparse_fluxes(session, str(step.model))
                    if is_intervals
                    else [],
                    "grid": session.grid,
                    "resampling": (analysis.resamples, analysis.seed) if is_intervals else None,
                    "out": session.store.path(step),
                }
            )
        for index, wrote in session.completed(
            "Pooling fingerprints", "lsm_duck.analysis.fingerprints.pool_pixels", jobs
        ):
            session.store.finish(steps[index], paths=None if wrote else [])
