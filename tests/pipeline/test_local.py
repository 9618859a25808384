import time
from functools import partial

from lsm_duck.pipeline.local import LocalPool
from lsm_duck.pipeline.resources import Resources


def test_a_job_with_a_head_start_begins_at_once_and_does_not_run_twice(tmp_path):
    # A second mkdir of one folder would raise.
    jobs = [partial((tmp_path / name).mkdir) for name in "abc"]
    pool = LocalPool(Resources(workers=2, worker_bytes=10**9), "lsm_duck")
    try:
        pool.give_head_start(jobs[:1])
        deadline = time.monotonic() + 60
        while not (tmp_path / "a").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert [each.name for each in tmp_path.iterdir()] == ["a"]
        assert dict(pool.completed(jobs)) == {0: None, 1: None, 2: None}
    finally:
        pool.close()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a", "b", "c"]
