import re

import numpy as np
import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.cli import main
from lsm_duck.lake.reader import Lake
from lsm_duck.reporting.html.queries import queries, run_queries
from tests.support.awkward_names import AWKWARD
from tests.support.experiment import Experiment
from tests.support.report import packed_content


def test_the_file_holds_no_path_and_no_name_as_markup(lake, tmp_path):
    output = tmp_path / "new" / "page.html"
    result = CliRunner().invoke(main, ["report", "--lake", str(lake), "--output", str(output)])
    assert result.exit_code == 0, result.output
    page = output.read_text()
    content = packed_content(output)
    assert "Zebra-2" in content
    assert not re.search("private_folder|pytest-of", page + content)
    assert AWKWARD not in page


def test_only_a_report_is_overwritten(lake, tmp_path):
    output = tmp_path / "page.html"
    first = lsm_duck.report(lake, output).read_bytes()
    assert lsm_duck.report(lake, output).read_bytes() == first
    output.write_text("<html>my notes")
    with pytest.raises(lsm_duck.UserError, match="not a report"):
        lsm_duck.report(lake, output)
    assert output.read_text() == "<html>my notes"
    with pytest.raises(lsm_duck.UserError, match="not a file"):
        lsm_duck.report(lake, tmp_path)


def test_a_damaged_table_gives_a_message_and_no_file(lake, tmp_path):
    bundle = lsm_duck.export(tmp_path / "bundle", lake)
    (bundle / "scores.parquet").write_bytes(b"cut short")
    with pytest.raises(lsm_duck.UserError, match="`scores` is damaged"):
        lsm_duck.report(bundle, tmp_path / "page.html")
    assert not (tmp_path / "page.html").exists()


@pytest.mark.parametrize("timesteps", ["all", "measured"])
def test_cycles_are_means_over_the_timesteps_that_all_share(tmp_path, in_process, timesteps):
    experiment = Experiment(tmp_path, sites=1, days=40)
    (site,) = experiment.sites
    observed, runs = experiment.observed[site], {m: at[site] for m, at in experiment.runs.items()}
    step = np.arange(40 * 48)
    observed["Qh"][:100] = runs["lsm"]["Qh"][300:500] = runs["rough"]["Qh"][step % 11 == 0] = np.nan
    observed["Qh_qc"] = (step % 5 == 0).astype("f4")
    # A model without the flux, and one that is not drawn, take no timesteps from the others.
    del runs["other"]["Qh"]
    runs["good"]["Qh"][1000:] = np.nan
    experiment.catalog["analysis"]["timesteps"] = timesteps
    lake = Lake(experiment.write().build("sites", "models", "observations", "simulations"))

    shared = np.isfinite(observed["Qh"] + runs["lsm"]["Qh"] + runs["rough"]["Qh"])
    shared &= (timesteps == "all") | (observed["Qh_qc"] == 0)
    groups = {"diurnal": step % 48 / 2 + 0.25, "seasonal": 1 + (step >= 31 * 48)}
    series = {None: observed} | {model: runs[model] for model in ("lsm", "rough", "fair", "fine")}
    expected = {
        (model, cycle, x): values["Qh"][shared & (group == x)].mean(dtype=float)
        for model, values in series.items()
        for cycle, group in groups.items()
        for x in np.unique(group)
    }
    cycles = run_queries(lake, queries(lake))["cycles"].filter(flux="Qh")
    found = {tuple(key): mean for *key, mean in cycles["model", "cycle", "x", "mean"].rows()}
    assert found == pytest.approx(expected, abs=1e-3)
    assert cycles.filter(model="lsm", cycle="seasonal")["n"].sum() == shared.sum()
