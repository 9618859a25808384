"""Worker processes on this machine."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, as_completed
from importlib import import_module
from importlib.abc import MetaPathFinder

# Unlike multiprocessing's spawn, loky does not re-run the user's script in each worker.
from loky import BrokenProcessPool, ProcessPoolExecutor

from lsm_duck.core.errors import UserError
from lsm_duck.core.jobs import Job, Result
from lsm_duck.pipeline.resources import Resources

ATTEMPTS = 3
ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "POLARS_MAX_THREADS",
    ),
    "1",
)
# Series of about a megabyte are made and freed all the time; glibc would unmap each one.
REUSE_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    # Otherwise each short-lived thread would hold on to as much again.
    "MALLOC_ARENA_MAX": "1",
    # Huge pages, which spare a twentieth of a build's time.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


class LocalPool:
    def __init__(self, resources: Resources, preload: str) -> None:
        self._resources, self._preload = resources, preload
        self._executor = self._spawn()
        self._begun: dict[Job, Future] = {}

    def _spawn(self) -> ProcessPoolExecutor:
        allowance = str(self._resources.worker_bytes)
        # loky replaces a worker that has grown by more than its setting between two jobs.
        memory = dict.fromkeys(("LSM_DUCK_WORKER_BYTES", "LOKY_MAX_MEMORY_LEAK_SIZE"), allowance)
        executor = ProcessPoolExecutor(
            self._resources.workers,
            initializer=_start_worker,
            initargs=(os.getpid(), self._preload),
            env=ONE_THREAD | REUSE_MEMORY | memory,
        )
        # The first job starts the workers, while this process goes on with its own imports.
        executor.submit(os.getpid)
        return executor

    def give_head_start(self, jobs: Sequence[Job[Result]]) -> None:
        self._begun |= {job: self._executor.submit(job) for job in jobs}

    def completed(self, jobs: Sequence[Job[Result]]) -> Iterator[tuple[int, Result]]:
        pending = dict(enumerate(jobs))
        for _ in range(ATTEMPTS):
            try:
                futures = {
                    self._begun.pop(job, None) or self._executor.submit(job): index
                    for index, job in pending.items()
                }
                for future in as_completed(futures):
                    index = futures.pop(future)
                    yield index, future.result()
                    del pending[index]
                return
            except BrokenProcessPool:
                self.close()
                self._begun.clear()
                self._executor = self._spawn()
        raise UserError(
            f"Workers died {ATTEMPTS} times in one step, most likely for lack of memory. "
            "Build again with fewer --jobs; finished steps are kept."
        )

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


class _WithoutPandas(MetaPathFinder):
    """No job uses pandas, but pyarrow loads it wherever it is installed, at 0.2 s and 40 MB."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _start_worker(parent: int, preload: str) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    sys.meta_path.insert(0, _WithoutPandas())
    # The libraries live as long as the worker, so the collector need never search them.
    gc.disable()
    import_module(preload)
    gc.freeze()
    gc.enable()
