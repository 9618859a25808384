"""Workers of a Dask cluster that shares our file system."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Generic

from threadpoolctl import threadpool_limits

from lsm_duck.core.errors import UserError
from lsm_duck.core.jobs import Job, Result

# netCDF4 is not thread-safe, and a Dask worker may have several threads.
_ONE_JOB_AT_A_TIME = threading.Lock()


class ClusterPool:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise UserError(
                '--scheduler needs Dask. In the lsm-duck checkout, run: pip install ".[cluster]"'
            ) from error
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {address}: {error}") from error

    def completed(self, jobs: Sequence[Job[Result]]) -> Iterator[tuple[int, Result]]:
        from distributed import KilledWorker, as_completed

        futures = {
            self._client.submit(_Call(job), pure=False): index for index, job in enumerate(jobs)
        }
        try:
            for future in as_completed(futures, loop=self._client.loop):
                yield futures[future], future.result()
        except (KilledWorker, CancelledError) as error:
            raise UserError(
                f"The cluster lost a step ({error}). Build again; finished steps are kept."
            ) from error

    def give_head_start(self, jobs: Sequence[Job[Result]]) -> None:
        """None do: a cluster's workers come and go, and would lose the results."""

    def close(self) -> None:
        self._client.close()


class _Call(Generic[Result]):
    """A job as one opaque object, since Dask would search plain arguments for tasks and keys."""

    def __init__(self, job: Job[Result]) -> None:
        self.job = job

    def __call__(self) -> Result:
        # One thread, as in local workers, so that sums come out the same to the last bit.
        with _ONE_JOB_AT_A_TIME, threadpool_limits(1):
            return self.job()
