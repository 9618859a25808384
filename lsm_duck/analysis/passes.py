"""The analysis from start to end: by site, then pooled by cell and pixel, then by site again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from lsm_duck.analysis.cells import pool_cells
from lsm_duck.analysis.choices import Block, Wanted
from lsm_duck.analysis.fingerprints import write_fingerprints, write_pixel_intervals
from lsm_duck.analysis.losses import Dealing, PixelSums, find_losses
from lsm_duck.analysis.selections import SHUFFLED, UNFILTERED, Selection
from lsm_duck.analysis.site_summaries import gather_summaries, summarise
from lsm_duck.analysis.study import (
    JOB_COLUMNS,
    JOB_ROWS,
    ModelFlux,
    Request,
    Site,
    Study,
    in_blocks,
)
from lsm_duck.core.jobs import Job, Runner


def analyse(study: Study, requests: Sequence[Request], run: Runner, scratch: Path) -> Iterator[str]:
    """Meet requests that the study can give, and yield each model once its files are written."""
    for models in _batches(study, requests):
        with TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
            own = [each for each in requests if each.subject.model in models]
            _Batch(study, own, run, Path(folder)).analyse()
        yield from models


def part_count(study: Study) -> int:
    """Into how many parts the cells are dealt."""
    return -(-study.rows // _job_rows(study))


def _job_rows(study: Study) -> int:
    """A small experiment still gets a few jobs, so that it has a use for a few cores."""
    return min(JOB_ROWS, max(study.rows // 4, JOB_ROWS // 4))


def _batches(study: Study, requests: Sequence[Request]) -> list[list[str]]:
    """The evaluated models, evenly spread. The others have no losses, and go with the first."""
    subjects = dict.fromkeys(each.subject for each in requests)
    models = dict.fromkeys(each.model for each in subjects)
    evaluated = [model for model in models if model in study.settings.roles["evaluated"]]
    columns = sum(each.model in evaluated for each in subjects)
    count = max(1, min(len(evaluated), -(-columns // JOB_COLUMNS)))
    batches = [evaluated[first::count] for first in range(count)]
    batches[0] += [model for model in models if model not in evaluated]
    return [batch for batch in batches if batch]


class _Batch:
    def __init__(self, study: Study, requests: list[Request], run: Runner, scratch: Path) -> None:
        self.study, self.settings, self.run, self.scratch = study, study.settings, run, scratch
        self.requests = defaultdict[str, list[Request]](list)
        for each in requests:
            self.requests[each.kind].append(each)
        # Longest first, so that no worker is left with a long site at the end.
        sites = sorted(study.sites, key=lambda site: -site.rows)
        self.blocks, self.parts = in_blocks(sites, _job_rows(study)), part_count(study)

        self.scored = defaultdict[ModelFlux, list[Selection]](list)
        for each in self.requests["summaries"]:
            self.scored[each.subject].append(each.selection)
        self.drawn = {
            each.subject: [
                selection
                for selection in (UNFILTERED, *self.settings.filters_of(each.subject.model))
                if self.settings.roles["best"] or not selection.threshold
            ]
            for each in self.requests["week_draws"]
        }
        filtered = [
            (subject, each.cells)
            for subject, selections in (*self.scored.items(), *self.drawn.items())
            for each in selections
            if each.threshold
        ]
        # The ways in which the filters pool the cells: as they are, or for a control.
        self.poolings = {cells for _, cells in filtered}
        self.is_by_cell = bool(self.poolings or self.requests["cell_counts"])
        self.loss_files = self._files("losses", len(self.blocks))
        self.ratio_files = self._files("ratios", self.parts)
        self.by_pixel = self.requests["fingerprint"] + self.requests["pixel_intervals"]
        judged = [each.subject for each in self.requests["cell_counts"] + self.by_pixel]
        self.judged = sorted({*judged, *(subject for subject, _ in filtered)})

    def analyse(self) -> None:
        if self.judged:
            self._find_losses()
            self._pool_cells()
            self._pool_pixels()
        self._summarise("summaries", "Scoring sites", [self.scored])
        # Resampling is slow and its sites are few, so each flux has jobs of its own.
        by_flux = [
            {each: own for each, own in self.drawn.items() if each.flux == flux}
            for flux in self.settings.analysis.fluxes
        ]
        self._summarise("week_draws", "Resampling weeks", by_flux)

    def _files(self, name: str, count: int) -> list[Path]:
        return [self.scratch / f"{name}-{index}" for index in range(count)]

    def _pixel_files(self, by_week: bool) -> list[Path]:
        return self._files("weekly-pixels" if by_week else "pixels", len(self.blocks))

    def _is_by_week(self, request: Request) -> bool:
        return request.kind == "pixel_intervals" and self.study.resamples_weeks(request.subject)

    def _find_losses(self) -> None:
        summed = defaultdict[bool, set[ModelFlux]](set)
        for each in self.by_pixel:
            summed[self._is_by_week(each)].add(each.subject)
        jobs = [
            partial(
                find_losses,
                block,
                self.judged,
                self.settings,
                self._dealing(index) if self.is_by_cell else None,
                [
                    PixelSums(sorted(own), by_week, self._pixel_files(by_week)[index])
                    for by_week, own in summed.items()
                ],
            )
            for index, block in enumerate(self.blocks)
        ]
        self.run("Finding losses", jobs)

    def _dealing(self, block: int) -> Dealing:
        return Dealing(self.loss_files[block], self.parts, SHUFFLED in self.poolings)

    def _pool_cells(self) -> None:
        counts = {each.subject.model: each.files for each in self.requests["cell_counts"]}
        jobs = [
            partial(
                pool_cells,
                self.loss_files,
                part,
                self.judged,
                self.settings,
                {model: files[part] for model, files in counts.items()},
                self.poolings,
                ratios,
            )
            for part, ratios in enumerate(self.ratio_files)
            if self.is_by_cell
        ]
        self.run("Pooling cells", jobs)

    def _pool_pixels(self) -> None:
        jobs: list[Job[None]] = []
        for each in self.by_pixel:
            by_week = self._is_by_week(each)
            files = self._pixel_files(by_week)
            if each.kind == "fingerprint":
                jobs.append(partial(write_fingerprints, each, files, self.settings))
            else:
                jobs.append(partial(write_pixel_intervals, each, files, self.settings, by_week))
        self.run("Pooling fingerprints", jobs)

    def _summarise(self, kind: str, title: str, shares: Sequence[Wanted]) -> None:
        """A job for each block of sites and each share of what is wanted."""
        work = [
            (Block(sites, self.ratio_files, place), here)
            for place, sites in enumerate(self.blocks)
            for wanted in shares
            if (here := self._scored_at(sites, wanted))
        ]
        files, by_week = self._files(kind, len(work)), kind == "week_draws"
        jobs = [
            partial(summarise, block, self.settings, here, by_week, out)
            for (block, here), out in zip(work, files, strict=True)
        ]
        if jobs:
            self.run(title, jobs)
            self.run("", [partial(gather_summaries, files, self.requests[kind])])

    def _scored_at(self, sites: Sequence[Site], wanted: Wanted) -> Wanted:
        scores = self.study.scores
        return {each: own for each, own in wanted.items() if any(scores(each, s) for s in sites)}
