"""Whatever goes wrong, the last results stay whole, and the next build finishes the job."""

import errno
import gc
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

import lsm_duck
from lsm_duck import UserError
from lsm_duck.pipeline import reading
from lsm_duck.pipeline.store import Store, open_store
from tests.support.experiment import COMMAND, Experiment, assert_same_tables, contents

KILLS = int(os.environ.get("LSM_DUCK_KILLS", 3))


@pytest.fixture(scope="module")
def change(tmp_path_factory, in_process):
    """An experiment whose inputs changed after a build: the old lake, and both sets of tables."""
    experiment = Experiment(tmp_path_factory.mktemp("faults"), sites=6).write()
    old = experiment.build(lake=experiment.folder / "old")
    for model in ("lsm", "good"):
        experiment.add_model(model, 1.5)
        experiment.write_model(model)
    del experiment.catalog["models"]["other"]
    return (
        experiment,
        old,
        contents(old),
        contents(experiment.build(lake=experiment.folder / "new")),
    )


@pytest.fixture
def outdated(change):
    experiment, old, *_ = change
    shutil.rmtree(experiment.lake, ignore_errors=True)
    shutil.copytree(old, experiment.lake)
    return experiment


def assert_recovers(change, either=False):
    experiment, _, before, after = change
    found = contents(experiment.lake)
    is_new = either and found["models"].height == after["models"].height
    assert_same_tables(found, after if is_new else before)
    gc.collect()
    assert_same_tables(contents(experiment.build()), after)
    cold = experiment.folder / "new"
    assert {p.relative_to(experiment.lake) for p in experiment.lake.rglob("*")} == {
        p.relative_to(cold) for p in cold.rglob("*")
    }


def start(experiment):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return psutil.Popen(
        [*COMMAND, "build"], cwd=experiment.folder, start_new_session=True, **options
    )


def wait_for_progress(experiment, process, steps):
    """Until the build has finished this many steps, or has just published."""
    ledger, manifest = experiment.lake / "_store/lsm-duck.ledger", experiment.lake / "lake.json"
    wanted, old = ledger.read_bytes().count(b"\n") + steps, manifest.read_bytes()
    while ledger.read_bytes().count(b"\n") < wanted and manifest.read_bytes() == old:
        assert process.poll() is None
        time.sleep(0.001)


@pytest.mark.parametrize("seed", range(KILLS))
def test_killed_at_a_random_moment(change, outdated, seed):
    chance, process = random.Random(seed), start(outdated)
    # The build has about 60 steps, so the highest draws land in publishing and tidying.
    wait_for_progress(outdated, process, chance.randint(0, 75))
    time.sleep(chance.uniform(0, 0.02))
    if seed % 2:
        os.killpg(process.pid, signal.SIGKILL)
    else:
        process.kill()
    # The pipes close only when the workers have gone too.
    process.communicate(timeout=30)
    assert process.returncode == -signal.SIGKILL
    assert_recovers(change, either=True)


def test_ctrl_c(change, outdated):
    process = start(outdated)
    wait_for_progress(outdated, process, 1)
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate(timeout=30)
    assert process.returncode != 0
    assert "Traceback" not in errors
    assert_recovers(change)


def test_interrupted_between_publishing_and_linking(change, outdated, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("lsm_duck.pipeline.publishing._link_plain_folders", interrupt)
        outdated.build()
    assert_recovers(change, either=True)


def test_a_dead_worker_is_replaced(change, outdated):
    process = start(outdated)
    wait_for_progress(outdated, process, 1)
    next(child for child in process.children() if "LokyProcess" in " ".join(child.cmdline())).kill()
    _, errors = process.communicate(timeout=120)
    assert (process.returncode, "Traceback" in errors) == (0, False)
    assert_same_tables(contents(outdated.lake), change[3])


@pytest.mark.parametrize("largest", [10_000, 45_000, 70_000])
def test_a_write_that_fails_as_on_a_full_disk(change, outdated, largest):
    limited = (
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({largest}, {largest}));"
        "from lsm_duck.cli import main; main(['build'])"
    )
    options = {"cwd": outdated.folder, "capture_output": True, "text": True}
    result = subprocess.run([sys.executable, "-c", limited], **options)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert os.strerror(errno.EFBIG) in result.stderr
    assert_recovers(change)


def test_a_failed_build_resumes_where_it_stopped(change, outdated, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("lsm_duck.analysis.passes.summarise", full)
        outdated.build()
    monkeypatch.setattr("lsm_duck.pipeline.stages.inputs.ingest_runs", full)
    monkeypatch.setattr("lsm_duck.pipeline.stages.analysis.write_timesteps", full)
    assert_recovers(change)


@pytest.mark.parametrize("event", ["changed", "vanished"])
def test_an_input_that_changes_midway(tmp_path, in_process, monkeypatch, event):
    experiment = Experiment(tmp_path, days=14).write()
    before = contents(experiment.build("scores"))
    runs = experiment.runs["lsm"]
    experiment.add_model("lsm", 2.0)
    experiment.write_model("lsm")
    read_run = reading.read_run

    def interfere(model, tower, files, *settings, **named):
        files[0].unlink() if event == "vanished" else experiment.write_model(model)
        return read_run(model, tower, files, *settings, **named)

    with (
        monkeypatch.context() as patch,
        pytest.raises(UserError, match=f"{event} during the build"),
    ):
        patch.setattr(reading, "read_run", interfere)
        experiment.build("scores")
    assert_same_tables(contents(experiment.lake), before)
    experiment.runs["lsm"] = runs
    experiment.write_model("lsm")
    assert contents(experiment.build("scores"))["scores"].equals(before["scores"])


@pytest.mark.parametrize("seed", range(3))
def test_deleted_and_damaged_files_are_mended(change, outdated, seed):
    chance = random.Random(seed)
    files = sorted(outdated.build().rglob("*.parquet"))
    for file in [
        *chance.sample(files, 12),
        outdated.lake / ["lake.json", "_store/lsm-duck.ledger"][seed % 2],
    ]:
        content = file.read_bytes()
        file.write_bytes(chance.choice([content[: len(content) // 2], bytes(len(content))]))
        if chance.random() < 0.4:
            file.unlink()
    assert_same_tables(contents(outdated.build()), change[3])
    assert all(file.read_bytes().startswith(b"PAR1") for file in files)


def test_a_second_build_is_turned_away(change, outdated):
    with open_store(outdated.lake):
        result = outdated.run("build")
    assert "Another build is writing" in result.stderr
    assert_recovers(change)


def test_a_connection_keeps_its_version_until_it_is_let_go(change, outdated):
    connection = lsm_duck.connect(outdated.lake)
    query = "select model, count_if(is_loss) from errors group by all order by all"
    before = connection.sql(query).fetchall()
    outdated.build()
    assert connection.sql(query).fetchall() == before != outdated.rows(query)
    del connection
    gc.collect()
    outdated.build()
    assert len(list((outdated.lake / "_store/versions").iterdir())) == 1
    assert not list(outdated.lake.rglob("model=other"))


def test_a_query_at_each_step_of_a_build_sees_the_old_version(change, outdated, monkeypatch):
    seen, finish = [], Store.finish

    def finish_and_query(store, step, *arguments, **options):
        finish(store, step, *arguments, **options)
        if step.kind in ("timesteps", "scores", "models"):
            seen.append(outdated.rows("select count(*), count(distinct model) from errors"))

    monkeypatch.setattr(Store, "finish", finish_and_query)
    outdated.build()
    assert seen == [[(change[2]["errors"].height, 6)]] * 8


def test_files_that_are_not_ours_are_left_alone(outdated):
    names = [
        "notes.txt",
        "scores/mine.parquet",
        "simulations/model=other/keep.parquet",
        "_store/scores/a.parquet",
    ]
    for name in names:
        (outdated.lake / name).write_text("mine")
    outdated.build()
    assert [(outdated.lake / name).read_text() for name in names] == ["mine"] * 4


@pytest.mark.parametrize("name", ["thesis.tex", "_store/thesis.tex", "lake.json"])
def test_a_folder_that_holds_something_else_is_refused(outdated, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = list(tmp_path.rglob("*"))
    with pytest.raises(UserError, match="is not a lake"):
        outdated.build(lake=tmp_path)
    assert list(tmp_path.rglob("*")) == before
