"""Real towers and real model output, through catalogs that give only paths."""

import numpy as np
import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.catalog.discovery import find_inputs
from lsm_duck.catalog.load import load_catalog
from lsm_duck.cli import main
from lsm_duck.core.errors import UserError
from lsm_duck.ingest.checks.guards import judge_model
from lsm_duck.ingest.run import read_run
from lsm_duck.ingest.tower import read_tower
from tests.support.dialects import ingest_catalog, offered_lines, write

BONDVILLE = ("Bondville", "bondville/Bondville1997_csiro.nc", "bondville/Bondville1997_csiro.nc")
EL_SALER = ("ElSaler2", "pals/{site}Fluxnet.1.4_met.nc", "pals/{site}Fluxnet.1.4_flux.nc")
PRESTON = ("AU-Preston", "preston/{site}_metforcing_v1.nc", "preston/{site}_clean_*.nc")
CN_CNG = ("CN-Cng", "cn-cng/{site}_*_Met.nc", "cn-cng/{site}_*_Flux.nc")
PLUMBER2 = ("../plumber2/Met/{site}_*_Met.nc", "../plumber2/Flux/{site}_*_Flux.nc")


@pytest.fixture
def catalog(shared, tmp_path):
    def write_catalog(tower, model=None, line=""):
        site, met, flux = tower
        wild = shared / "data/wild"
        path = tmp_path / "data_catalog.yaml"
        path.write_text(
            f"observations:\n  met: {wild / met}\n  flux: {wild / flux}\n  sites: [{site}]\n"
            f"  {line}\n" + (f"models:\n  m: {wild / model}\n" if model else "")
        )
        return path

    return write_catalog


def metrics_of(catalog):
    lake = catalog.parent / "lake"
    lsm_duck.build(catalog=catalog, lake=lake, jobs=1)
    query = "SELECT flux, metric, n, value FROM metrics WHERE model = 'm' AND filter = 'none'"
    with lsm_duck.connect(lake) as connection:
        return {row[:2]: row[2:] for row in connection.sql(query).fetchall()}


@pytest.mark.parametrize(
    ("tower", "model", "expected"),
    [
        (
            BONDVILLE,
            "bondville/out_cable.nc",
            {
                "Qle": (17520, 3.1495, 0.8081),
                "Qh": (17520, -16.9298, 0.8171),
                "NEE": (17520, -1.7680, 0.6028),
            },
        ),
        (
            EL_SALER,
            "pals/TestBench1_SingleSite.nc",
            {"Qle": (35040, -35.9968, 0.7368), "NEE": (35040, 1.2693, 0.8701)},
        ),
        (EL_SALER, "pals/TestBench2_SingleSite.nc", {"Qle": (35040, 17.0918, 0.6195)}),
        (PRESTON, "preston/{site}_hist_*.nc", {"Qle": (1822, 2.9475), "Qh": (1823, -8.3781)}),
    ],
)
def test_right_values(catalog, tower, model, expected):
    metrics = metrics_of(catalog(tower, model))
    for flux, (n, *values) in expected.items():
        for metric, value in zip(("mbe", "nme"), values, strict=False):
            assert metrics[flux, metric] == (n, pytest.approx(value, abs=5e-5))


def test_mopane_is_bw_ma1_time_for_time(catalog):
    pals = ingest_catalog(catalog(("Mopane", *EL_SALER[1:]))).towers["Mopane"]
    plumber2 = ingest_catalog(catalog(("BW-Ma1", *PLUMBER2))).towers["BW-Ma1"]
    shared = np.isin(pals.time, plumber2.time)
    assert shared.sum() == 17568
    np.testing.assert_array_equal(pals.values["Qle"][shared], plumber2.values["Qle"])


def test_hourly_colm_is_refused_and_then_compared_hour_by_hour(catalog):
    model = "cn-cng/{site}_hist_*.nc"
    with pytest.raises(UserError, match="its step is 1h") as error:
        ingest_catalog(catalog(CN_CNG, model))
    path = catalog(CN_CNG, model, offered_lines(error)[0])
    outcome = ingest_catalog(path)
    assert "middle of a step, going by its SWdown" in outcome.said("info")
    # The run's own f_xy_solarin at 07:30 and 08:30 on its first day.
    sunlight = outcome.towers["CN-Cng"].values["SWdown"]
    assert sunlight[7:9].tolist() == pytest.approx([17.6815, 124.0685])
    assert metrics_of(path)["Qle", "mbe"][0] == 264


@pytest.mark.parametrize("start", ["1996-12-31 22:30", "1997-01-01 00:00"])
def test_an_unstable_run_is_a_finding_and_counts_against_the_model(catalog, tmp_path, start):
    seconds = np.arange(17520) * 1800.0
    sun = (-700 * np.cos(2 * np.pi * seconds / 86400)).clip(0)
    tower = write(
        tmp_path / "synthetic.nc",
        {"SWdown": sun, "Tair": 280 + sun / 70, "Qle": 0.3 * sun, "Qh": 0.4 * sun - 10},
        time=seconds,
        time_attributes={"units": f"seconds since {start}"},
    )
    path = catalog(("Loobos", tower, tower), "blown-up/loobos.tstep.nc")
    outcome = ingest_catalog(path)
    assert "looks unstable" in outcome.said("warning")
    assert "(4.6%)" in outcome.said("warning")
    assert np.nanmin(outcome.runs["Loobos"].fluxes["Qle"]) == pytest.approx(-3.78e6, rel=0.01)
    assert metrics_of(path)["Qle", "rmse"][1] > 3.78e6 / 17520**0.5


def test_plumber2_towers(catalog):
    sites = "AU-TTE, US-Cop, US-SP2, SD-Dem"
    outcome = ingest_catalog(catalog((sites, *PLUMBER2)))
    towers = outcome.towers
    assert [f["site"] for f in outcome.findings if "multiplied by 10" in f["message"]] == ["AU-TTE"]
    assert {site: tower.info["step_seconds"] for site, tower in towers.items()}["US-Cop"] == 3600
    assert all(0.1 < tower.measured["NEE"].mean() < 1 for tower in towers.values())
    assert np.isnan(towers["SD-Dem"].values["Qle"]).sum() == 17520
    assert np.median(towers["AU-TTE"].values["RH"]) == pytest.approx(28, abs=1)
    assert towers["AU-TTE"].values["RH"].max() < 110
    assert towers["US-SP2"].info["igbp"] == "ENF"
    assert "creativecommons" in towers["US-SP2"].info["licence"]


def test_each_reference_site_passes_the_guards_alone(shared):
    spec = load_catalog(shared / "reference/data_catalog.yaml")
    inputs, judged = find_inputs(spec), []
    for site, files in inputs.towers.items():
        tower = read_tower(site, files, spec.observations, spec.analysis)
        for model, source in spec.models.items():
            if site in inputs.runs[model]:
                run = read_run(model, tower, inputs.runs[model][site], source)
                judged.append(judge_model(model, source, {site: run.evidence}))
    assert len(judged) == 79
    assert [f for findings in judged for f in findings if f["severity"] == "error"] == []


@pytest.mark.parametrize(
    ("folders", "sites", "models"),
    [
        (["data/plumber2", "reference/models"], 15, 8),
        (["data/wild/pals"], 2, 2),
        (["data/wild/bondville"], 1, 1),
        (["data/wild/preston"], 1, 1),
        (["data/wild/cn-cng"], 1, 1),
    ],
)
def test_init_on_real_folders(shared, tmp_path, folders, sites, models):
    path = tmp_path / "data_catalog.yaml"
    arguments = ["init", *(str(shared / folder) for folder in folders), "--catalog", str(path)]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    inputs = find_inputs(load_catalog(path))
    assert (len(inputs.towers), len(inputs.runs)) == (sites, models)
