import os
from pathlib import Path

import numpy  # noqa: F401 - its BLAS must be loaded before it can be limited
import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """Test processes run side by side, and spinning BLAS threads would slow them all."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real towers and expected results, which are not part of the project."""
    folder = os.environ.get("LSM_DUCK_SHARED")
    if not folder:
        pytest.skip("LSM_DUCK_SHARED does not name the folder of real data")
    return Path(folder).resolve()


class InProcessPool:
    def __init__(self, resources, preload):
        pass

    def completed(self, jobs):
        for index, job in enumerate(jobs):
            yield index, job()

    def give_head_start(self, jobs):
        pass

    def close(self):
        pass


@pytest.fixture(scope="module")
def in_process():
    """Run a build's jobs in the test's process, which saves a second of start-up for each build."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lsm_duck.pipeline.local.LocalPool", InProcessPool)
        yield
