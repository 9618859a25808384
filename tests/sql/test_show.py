"""`sql --show` prints the build's own queries, so running them gives the lake's tables."""

import numpy as np
import pytest
from click.testing import CliRunner

from lsm_duck.cli import main
from tests.support.experiment import Experiment

MODEL = """it's "odd" """.strip()
COLUMN = MODEL.replace('"', '""') + "_Qh_"
CHOSEN = "model = '{}' and flux = 'Qh'".format(MODEL.replace("'", "''"))


@pytest.fixture(scope="module")
def built(tmp_path_factory, in_process):
    experiment = Experiment(tmp_path_factory.mktemp("shown"), days=14)
    experiment.add_model(MODEL, 1.4)
    first, second, *_ = experiment.sites
    experiment.runs["good"][first]["Qh"][:99] = np.nan
    del experiment.runs[MODEL][second]
    experiment.observed[first]["Qh_qc"] = np.arange(14 * 48) % 5 // 4
    experiment.catalog["filters"] = {"warm": "Tair > 290 -- a remark"}
    experiment.catalog["analysis"]["timesteps"] = "measured"
    experiment.write().build("scores", "fingerprints", "edges")
    return experiment


def show(built, table, *more):
    chosen = ["--set", f"model={MODEL}", "--set", "flux=Qh"]
    return CliRunner().invoke(
        main, ["sql", "--lake", str(built.lake), "--show", table, *chosen, *more]
    )


@pytest.mark.parametrize(
    ("table", "shown", "stored"),
    [
        (
            "errors",
            f'site, time, cell, "{COLUMN}error", "{COLUMN}lost" as lost from q where lost notnull',
            f"site, time, cell, error, is_loss from errors where {CHOSEN} and is_loss notnull",
        ),
        (
            "loss_cells",
            f'cell, "{COLUMN}n", "{COLUMN}losses" from q where "{COLUMN}n" > 0',
            f"cell, n, losses from loss_cells where {CHOSEN}",
        ),
        (
            "fingerprints",
            "* replace (round(mean_error, 8) as mean_error) from q",
            "* exclude (model, flux) replace (round(mean_error, 8) as mean_error) "
            f"from fingerprints where {CHOSEN}",
        ),
        ("edges", "* from q", "* from edges"),
        (
            "scores",
            f"site, count(*) from q semi join (from errors where {CHOSEN}) using (site, time) "
            f'where "{COLUMN}loss_ratio" < 50 group by site',
            f"distinct site, n from metrics where {CHOSEN} and filter = 'lrf50'",
        ),
    ],
)
def test_what_is_shown_gives_the_table(built, table, shown, stored):
    found = built.rows(f"with q as ({show(built, table).stdout}) select {shown} order by all")
    assert found == built.rows(f"select {stored} order by all") != []


def test_the_catalog_s_own_filter_is_shown(built):
    assert "Tair > 290" in show(built, "metrics").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ranks"], "not made in SQL"),
        (["fingerprint"], "fingerprints"),
        (["edges", "--set", "site=x"], "not `site`"),
        (["edges", "from sites"], "only --set"),
    ],
)
def test_a_mistake_is_named(built, arguments, message):
    result = show(built, *arguments)
    assert (result.exit_code, message in result.stderr) == (1, True)
