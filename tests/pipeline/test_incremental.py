import os
import random
import shutil
import time

import pyarrow.dataset
import pytest

from lsm_duck import UserError, build
from lsm_duck.analysis import losses
from lsm_duck.empirical import training
from lsm_duck.lake.reader import Lake
from lsm_duck.pipeline.store import Store
from tests.support.experiment import SPREAD, Experiment, assert_same_tables, contents


@pytest.fixture
def experiment(tmp_path, in_process):
    experiment = Experiment(tmp_path, days=14)
    del experiment.runs["good"][experiment.sites[1]], experiment.runs["fair"][experiment.sites[2]]
    experiment.write().build()
    return experiment


@pytest.fixture
def finished(monkeypatch):
    """The steps that are run from here on."""
    steps, finish = [], Store.finish
    monkeypatch.setattr(
        Store,
        "finish",
        lambda self, step, *a, **k: (steps.append(step), finish(self, step, *a, **k)),
    )
    return steps


def files(folder):
    return {
        path.relative_to(folder): path.stat().st_mtime_ns
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_a_second_build_touches_nothing(experiment):
    before = files(experiment.lake)
    experiment.build()
    assert files(experiment.lake) == before


def test_a_chmod_a_touch_or_a_copy_redoes_nothing(experiment, finished, tmp_path_factory):
    version = Lake(experiment.lake).manifest["version"]
    experiment.run_file("lsm", experiment.sites[0]).chmod(0o400)
    (experiment.folder / f"met/{experiment.sites[1]}.nc").touch()
    experiment.build()
    copy = tmp_path_factory.mktemp("elsewhere") / "copy"
    # As `cp -r` does, this gives every file a new time.
    shutil.copytree(experiment.folder, copy, copy_function=shutil.copyfile)
    assert Lake(build(copy / experiment.path.name)).manifest["version"] == version
    assert not finished


def test_a_damaged_file_of_the_same_size_is_written_again(experiment):
    scores = experiment.rows("from scores")
    file = experiment.lake / Lake(experiment.lake).files("scores")[0]
    file.write_bytes(bytes(file.stat().st_size))
    experiment.build()
    assert experiment.rows("from scores") == scores


def test_a_changed_model_redoes_only_that_model(experiment, finished):
    experiment.add_model("lsm", 2.0)
    experiment.write_model("lsm")
    experiment.build()
    assert {step.model for step in finished} == {"lsm", "mean of models", None}
    assert not {"observations", "timesteps"} & {step.kind for step in finished}


def test_a_new_filter_redoes_no_losses(experiment, finished):
    experiment.catalog["filters"] = {"warm": "Tair > 290"}
    experiment.build()
    assert {step.selection.filter for step in finished if step.kind == "summaries"} == {"warm"}
    assert not {"simulations", "fingerprint", "cell_counts"} & {step.kind for step in finished}


def test_trained_models_are_kept_when_an_evaluated_one_changes(experiment, finished):
    experiment.catalog["empirical"] = ["1lin"]
    experiment.build("simulations")
    assert experiment.rows("select count(Qle) from simulations where model = '1lin'") == [
        (5 * 672,)
    ]
    finished.clear()
    experiment.add_model("lsm", 2.0)
    experiment.write_model("lsm")
    experiment.build("sites")
    experiment.build()
    assert {step.model for step in finished if step.kind == "simulations"} == {"lsm"}


@pytest.mark.parametrize("between", [(), ("sites",)])
def test_a_new_flux_retrains_and_rescores_only_that_flux(
    experiment, finished, monkeypatch, between
):
    experiment.add_fluxes()
    del experiment.runs["other"][experiment.sites[0]]["GPP"]
    experiment.catalog["best"] = ["fine", "ST_lin"]
    experiment.write().build()
    finished.clear()
    asked = set()

    def train(wanted, *arguments):
        asked.update(*wanted.values())
        return training.train(wanted, *arguments)

    def find_losses(sites, subjects, *arguments):
        asked.update(each.flux for each in subjects)
        losses.find_losses(sites, subjects, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr("lsm_duck.pipeline.stages.training.train", train)
        patch.setattr("lsm_duck.analysis.passes.find_losses", find_losses)
        experiment.catalog["analysis"]["fluxes"] = ["Qle", "Qh", "NEE", "GPP"]
        experiment.build(*between)
        experiment.build()
    assert asked == {step.flux for step in finished} - {None} == {"GPP"}
    cold = experiment.build(lake=experiment.folder / "cold")
    assert_same_tables(contents(experiment.lake), contents(cold))


def test_a_file_swapped_with_the_same_size_and_date_is_noticed(experiment):
    file = experiment.run_file("lsm", experiment.sites[0])
    before, scores = file.stat(), experiment.rows("from scores")
    shutil.copyfile(experiment.run_file("other", experiment.sites[0]), file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    experiment.build()
    assert experiment.rows("from scores") != scores


def test_scores_and_fingerprints_do_not_pay_for_controls(tmp_path, in_process, finished):
    experiment = Experiment(tmp_path, days=14).write()
    experiment.build("scores", "fingerprints")
    assert {step.selection.control for step in finished if step.kind == "summaries"} == {""}
    tables = set(Lake(experiment.lake).tables)
    assert {"errors", "loss_cells", "metrics", "findings"} <= tables
    assert not {"controls", "ranks", "score_intervals"} & tables


def test_a_partial_build_withdraws_what_it_outdates(experiment):
    experiment.add_model("lsm", 2.0)
    experiment.write_model("lsm")
    experiment.build("fingerprints")
    assert "scores" not in Lake(experiment.lake).tables
    assert not (experiment.lake / "scores").exists()


def test_a_removed_model_and_site_leave_nothing(experiment):
    site = experiment.sites[0]
    del experiment.catalog["models"]["other"]
    experiment.catalog["observations"]["exclude"] = [site]
    experiment.build()
    cold = experiment.build(lake=experiment.folder / "cold")
    assert {p.relative_to(cold) for p in cold.rglob("*")} == {
        p.relative_to(experiment.lake) for p in experiment.lake.rglob("*")
    }
    assert not [
        path
        for path in map(str, experiment.lake.rglob("*"))
        if site in path or "model=other" in path
    ]


def test_other_tools_see_each_row_once_while_an_old_version_is_held(experiment):
    held = Lake(experiment.lake)
    experiment.add_model("lsm", 2.0)
    experiment.write_model("lsm")
    experiment.build()
    rows = pyarrow.dataset.dataset(held.folder / "simulations", partitioning="hive").to_table()
    assert rows.num_rows == (6 * 5 - 2) * 672
    assert rows.schema.field("NEE").metadata[b"units"] == b"umol/m2/s"


def test_a_best_model_without_a_site_unjudges_it(experiment):
    experiment.catalog |= {"best": ["fine"], "empirical": ["good"]}
    experiment.build("scores")
    experiment.catalog["best"] = ["good", "fine"]
    experiment.build("scores")
    assert experiment.rows("select sum(n) from loss_cells where model = 'lsm' and flux = 'Qh'") == [
        (4 * 672,)
    ]


def test_a_deleted_store_is_built_again(experiment):
    shutil.rmtree(experiment.lake / "_store")
    del experiment.catalog["models"]["other"]
    experiment.build()
    assert not list(experiment.lake.rglob("model=other"))
    assert experiment.rows("select count(distinct model) from errors") == [(5,)]


def test_a_held_version_survives_going_away_and_coming_back(experiment):
    held = Lake(experiment.lake)
    time.sleep(1.1)  # Dates are in whole seconds.
    for seed in (1, 0, 2):
        experiment.catalog["analysis"]["seed"] = seed
        experiment.build()
    assert all((held.folder / file).exists() for file in held.files("controls"))


def test_an_unknown_table_suggests_the_nearest(experiment):
    with pytest.raises(UserError, match="Did you mean `scores`"):
        experiment.build("score")


def change_model(experiment, chance):
    model = chance.choice(list(experiment.catalog["models"]))
    experiment.add_model(model, chance.uniform(0.6, 2))
    experiment.write_model(model)


def change_tower(experiment, chance):
    site = chance.choice(experiment.sites)
    experiment.observed[site] = experiment.noisy(site, 1.0)
    experiment.weather[site]["Wind"] *= 1.1
    experiment.write_tower(site)


def add_or_remove_model(experiment, chance):
    name = chance.choice(["lsm", "other", "third"])
    if not experiment.catalog["models"].pop(name, None):
        experiment.add_model(name, 1.1)
        experiment.write_model(name)


def lose_a_file(experiment, chance):
    model = chance.choice(list(experiment.catalog["models"]))
    experiment.run_file(model, chance.choice(experiment.sites[1:4])).unlink(missing_ok=True)


def change_sites(experiment, chance):
    experiment.catalog["observations"]["exclude"] = chance.sample(
        experiment.sites[1:4], chance.randint(0, 2)
    )


def change_role(experiment, chance):
    role = chance.choice(["benchmarks", "best", "empirical"])
    names = ["rough", "fair", "good", "fine", "ST_lin", "STH_km27"]
    experiment.catalog[role] = chance.sample(names, chance.choice([0, 2, 3]))


def change_setting(experiment, chance):
    settings = [
        {"bins": chance.randint(3, 20)},
        {"limits": "data"},
        {"thresholds": [chance.randint(30, 100)]},
        {"seed": chance.randint(1, 9)},
        {"as_published": True},
        {"pairs": [["VPD", "Wind"]]},
        {"resamples": 25},
    ]
    experiment.catalog["analysis"] |= chance.choice(settings)


def change_filter(experiment, chance):
    experiment.catalog["filters"] = {chance.choice("ab"): f"Tair > {chance.randint(280, 300)}"}


def change_fluxes(experiment, chance):
    experiment.catalog["analysis"]["fluxes"] = chance.sample(list(SPREAD), chance.randint(1, 2))


CHANGES = [
    change_fluxes,
    change_model,
    change_tower,
    add_or_remove_model,
    lose_a_file,
    change_sites,
    change_role,
    change_setting,
    change_filter,
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("LSM_DUCK_SEQUENCES", 3))))
def test_any_sequence_of_changes_equals_a_cold_build(experiment, seed):
    chance = random.Random(seed)
    experiment.catalog["analysis"]["resamples"] = 20
    for change in chance.sample(CHANGES, 6):
        change(experiment, chance)
        experiment.build(*chance.choice([(), ("scores",), ("fingerprints",), ("sites",)]))
    cold = experiment.build(lake=experiment.folder / "cold")
    assert_same_tables(contents(experiment.build()), contents(cold))
