import os
import subprocess
import sys

import pytest

from lsm_duck import UserError
from lsm_duck.pipeline.resources import allot, cgroup_memory, parse_size


@pytest.mark.parametrize(
    ("text", "size"), [("2GB", 2e9), ("2g", 2e9), ("1.5 GiB", 1.5 * 2**30), ("1500MB", 1.5e9)]
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["2", "lots", "-2GB", "200MB"])
def test_a_size_that_cannot_be_meant_is_refused(text):
    with pytest.raises(UserError, match="--memory"):
        parse_size(text)


@pytest.mark.parametrize(("memory", "workers"), [(10**9, 1), (2 * 10**9, 2), (64 * 10**9, 16)])
def test_memory_limits_the_workers(memory, workers):
    assert allot(16, memory).workers == workers


@pytest.mark.parametrize(
    ("line", "limited", "unlimited"),
    [
        ("0::/slurm/job/step", "slurm/job/memory.max", "slurm/job/step/memory.max"),
        (
            "4:memory:/slurm/job",
            "memory/slurm/job/memory.limit_in_bytes",
            "memory/slurm/job/step/x",
        ),
    ],
)
def test_a_batch_jobs_memory_limit_is_found(tmp_path, line, limited, unlimited):
    (tmp_path / "cgroup").write_text(f"3:cpu:/elsewhere\n{line}\n")
    (tmp_path / unlimited).parent.mkdir(parents=True)
    (tmp_path / unlimited).write_text("max\n")
    (tmp_path / limited).write_text("4000000000\n")
    assert cgroup_memory(tmp_path / "cgroup", tmp_path) == [4_000_000_000]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_a_job_with_one_core_gets_one_worker():
    script = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from lsm_duck.pipeline.resources import allot; print(allot(None, None).workers)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"
