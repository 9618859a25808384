import pytest
from click.testing import CliRunner

from lsm_duck.cli import main
from tests.support.dialects import SECONDS, synthetic, write, write_catalog, write_tower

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


def test_check_foresees_a_model_that_cannot_be_trained(here):
    write_runs(here, "runs/{site}.nc")
    write_catalog(here)
    result = run("check")
    assert result.exit_code == 0
    assert "leave it out" not in result.stdout
    write_catalog(here, rest="empirical: [SL_lin]")
    result = run("check")
    assert result.exit_code == 1
    assert "SL_lin cannot be trained: it needs LWdown, which no site has" in result.stdout
    write_catalog(here)
    for file in here.rglob("XX-Aa10*"):
        file.unlink()
    result = run("check")
    assert result.exit_code == 0
    assert "A build will leave it out: predicting a site from the others" in result.stdout
