"""Run independent jobs, in local workers or on a Dask cluster, behind one interface."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from lsm_duck.core.errors import UserError
from lsm_duck.core.jobs import Job, Result
from lsm_duck.core.progress import progress_bar
from lsm_duck.pipeline.resources import allot, parse_size


class Pool(Protocol):
    def completed(self, jobs: Sequence[Job[Result]]) -> Iterator[tuple[int, Result]]:
        """Each job's index and result, as it finishes."""

    def give_head_start(self, jobs: Sequence[Job[Result]]) -> None:
        """Long jobs that `completed` will be asked for later. Run last, they would leave
        workers idle, so they may begin now."""

    def close(self) -> None: ...


class Executor:
    """A `Runner` whose workers start on first use, so an idle build pays nothing for them."""

    def __init__(
        self, jobs: int | None, memory: str | None, scheduler: str | None, progress: bool
    ) -> None:
        if jobs is not None and jobs < 1:
            raise UserError(f"jobs must be at least 1, not {jobs}.")
        self._jobs = jobs
        self._memory_bytes = parse_size(memory) if memory else None
        self._scheduler = scheduler
        self._progress = progress
        self._pool: Pool | None = None

    def start(self, preload: str = "lsm_duck") -> Pool:
        """Local workers import the module `preload` as they start."""
        if self._pool is None and self._scheduler:
            from lsm_duck.pipeline.cluster import ClusterPool

            self._pool = ClusterPool(self._scheduler)
        elif self._pool is None:
            from lsm_duck.pipeline.local import LocalPool

            self._pool = LocalPool(allot(self._jobs, self._memory_bytes), preload)
        return self._pool

    def completed(self, title: str, jobs: Sequence[Job[Result]]) -> Iterator[tuple[int, Result]]:
        if not jobs:
            return
        pool = self.start()
        with progress_bar(title, len(jobs), self._progress and bool(title)) as advance:
            for done in pool.completed(jobs):
                advance()
                yield done

    def __call__(self, title: str, jobs: Sequence[Job[Result]]) -> list[Result]:
        results = dict(self.completed(title, jobs))
        return [results[index] for index in range(len(jobs))]

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()


@contextmanager
def open_runner(
    jobs: int | None = None,
    memory: str | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Iterator[Executor]:
    executor = Executor(jobs, memory, scheduler, progress)
    try:
        yield executor
    finally:
        executor.close()
