"""A real scheduler and two workers, all on loopback."""

import json
import subprocess
import sys
import time

import psutil
import pytest

from tests.support.experiment import COMMAND, Experiment, assert_same_tables, contents

pytest.importorskip("distributed")
DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def cluster(tmp_path):
    from distributed import Client

    file, quiet = tmp_path / "scheduler.json", {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    processes = [
        psutil.Popen(
            [*DASK, "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", file], **quiet
        )
    ]
    try:
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for threads in "12":
            options = ["--no-nanny", "--nthreads", threads, "--memory-limit", "0"]
            processes.append(psutil.Popen([*DASK, "worker", address, *LOOPBACK, *options], **quiet))
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_build_equals_a_local_one_though_a_worker_dies(cluster, tmp_path):
    address, workers = cluster
    experiment = Experiment(tmp_path / "experiment", sites=5)
    experiment.catalog |= {"benchmarks": ["1lin", "3km27", "GBM"], "best": ["RF", "fine"]}
    experiment.write()

    build = subprocess.Popen([*COMMAND, "build", "--scheduler", address], cwd=experiment.folder)
    wait_until(
        lambda: any(experiment.lake.glob("_store/simulations/model=3km27/*")) or build.poll()
    )
    assert build.poll() is None
    workers[0].kill()
    assert build.wait(timeout=240) == 0

    assert experiment.run("build", "--lake", "local").returncode == 0
    assert_same_tables(contents(experiment.lake), contents(experiment.folder / "local"))
