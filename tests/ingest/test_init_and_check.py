from pathlib import Path

import pytest
from click.testing import CliRunner

from lsm_duck.catalog.discovery import find_inputs
from lsm_duck.catalog.load import load_catalog
from lsm_duck.cli import main
from tests.ingest.factory import SECONDS, synthetic, write, write_catalog, write_tower

SITES = ("XX-Aa1", "XX-Aa10")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for site in SITES:
        write_tower(tmp_path, site)
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def write_runs(here, *paths):
    for site in SITES:
        for path in paths:
            write(here / path.replace("{site}", site), synthetic(site)[2])


def test_init_finds_each_layout(here):
    layouts = {
        "cable": ["runs/cable/{site}_out.nc"],
        "jules": ["runs/jules/local_{site}_fluxnet2015_gl9.{site}.nc"],
        "clm": ["runs/clm/{site}/h0.2004-02.nc", "runs/clm/{site}/h0.2004-03.nc"],
        "split": ["runs/split/{site}_Qh.nc", "runs/split/{site}_hfls.nc"],
        "months": ["runs/months/{site}_2004_10.nc", "runs/months/{site}_2004_9.nc"],
        "exp1": ["runs/tests/exp1_{site}.nc"],
        "exp2": ["runs/tests/exp2_{site}.nc"],
        "it's [new]": ["runs/it's [new]/{site}.nc"],
    }
    write_runs(here, *(path for paths in layouts.values() for path in paths))
    (here / "runs/r.csv").write_text("site,time,Qle\nXX-Aa1,2004-02-20 00:00,1\n")
    (here / "runs/broken.nc").write_text("no")
    result = run("init")
    assert "Left out: runs/broken.nc: cannot be read" in result.stdout
    inputs = find_inputs(load_catalog(Path("data_catalog.yaml")))
    assert tuple(inputs.towers) == SITES
    assert inputs.runs == {"r": dict.fromkeys(SITES, (here / "runs/r.csv",))} | {
        model: {s: tuple(here / path.replace("{site}", s) for path in paths) for s in SITES}
        for model, paths in layouts.items()
    }


def test_init_keeps_a_pattern_from_taking_another_runs_files(here):
    write_runs(here, "runs/{site}_2004.nc", "runs/{site}_2004_tuned.nc")
    run("init", "runs", "--towers", "towers", "--catalog", "sub/c.yaml")
    runs = find_inputs(load_catalog(Path("sub/c.yaml"))).runs
    names = sorted([path.name for path in files["XX-Aa1"]] for files in runs.values())
    assert names == [["XX-Aa1_2004.nc"], ["XX-Aa1_2004_tuned.nc"]]


def test_init_never_overwrites(here):
    Path("data_catalog.yaml").write_text("mine")
    result = run("init")
    assert (result.exit_code, Path("data_catalog.yaml").read_text()) == (1, "mine")
    assert "exists" in result.stderr


def test_init_without_towers_says_how_to_get_some(here):
    write_runs(here, "runs/{site}.nc")
    result = run("init", "runs")
    assert (result.exit_code, Path("data_catalog.yaml").exists()) == (1, False)
    assert "lsm-duck fetch" in result.stderr


def test_check_shows_coverage_without_building(here):
    half = {"Qle": synthetic("XX-Aa1")[2]["Qle"][:480]}
    write(here / "runs/XX-Aa1.nc", half, time=SECONDS[:480])
    write_catalog(here, "'[bold]m': runs/{site}.nc")
    result = run("check", "--jobs", "1")
    rows = [line.split() for line in result.stdout.splitlines()]
    assert result.exit_code == 0
    assert ["[bold]m", "XX-Aa1", "50.0%", "-", "-"] in rows
    assert ["[bold]m", "XX-Aa10", "no", "file"] in rows
    assert ["[bold]m", "all", "2", "25.0%", "-", "-"] in rows
    assert not (here / "lake").exists()


def test_check_shows_all_problems_at_once(here):
    write_runs(here, "a/{site}.nc")
    (here / "a/XX-Aa1.nc").write_text("no")
    write(here / "b/XX-Aa1.nc", {"Qh": -synthetic("XX-Aa1")[2]["Qh"]})
    write(here / "b/XX-Aa10.nc", synthetic()[2], time=SECONDS * 48)
    write_catalog(
        here, "a: a/{site}.nc\n  b: b/{site}.nc\n  c: c/{site}.nc", rest="filters: {f: Tir > 1}"
    )
    result = run("check", "--jobs", "1")
    assert result.exit_code == 1
    assert "5 problems" in result.stderr
    for words in (
        "truncated",
        "Qh looks sign-flipped",
        "daily output",
        "filters.f",
        "c: c/{site}.nc",
    ):
        assert words in result.stdout


def test_init_never_takes_a_models_fluxes_for_the_observed(here):
    write_runs(here, "a/{site}_flux.nc")
    assert "Observed fluxes: towers/{site}_flux.nc" in run("init").stdout
    write_runs(here, "towers/{site}_cable_flux.nc")
    assert "could each hold the observed" in run("init", "--catalog", "c.yaml").stderr


def test_check_foresees_a_model_that_cannot_be_trained(here):
    write_runs(here, "runs/{site}.nc")
    write_catalog(here)
    result = run("check")
    assert result.exit_code == 0
    assert "6km729lag: A build will leave it out: it needs" in result.stdout
    write_catalog(here, rest="empirical: [SL_lin]")
    result = run("check")
    assert result.exit_code == 1
    assert "SL_lin cannot be trained: it needs LWdown, which no site has" in result.stdout
