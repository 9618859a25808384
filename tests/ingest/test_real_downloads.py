"""Real towers as their networks publish them, from `init` to a report."""

import shutil
import zipfile

import netCDF4
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.catalog.discovery import TowerFiles
from lsm_duck.catalog.spec import Analysis, Observations, Source
from lsm_duck.cli import main
from lsm_duck.ingest.tower import read_tower

OWN = ("CH-Cha", "DE-Tha", "US-CRT")


def run(folder, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.output


def write_toy_model(folder):
    """A line through the sunlight, at the two towers with a whole year."""
    (folder / "toy").mkdir()
    with zipfile.ZipFile(next(folder.glob("own/*.zip"))) as archive:
        base = archive.read("AMF_US-CRT_BASE_HH_2-5.csv").decode()
    reddy = (folder / "own/Example_DETha98.txt").read_text()
    sunlight = {
        ("US-CRT", "2011"): [line.split(",")[-5] for line in base.splitlines()[3:]],
        ("DE-Tha", "1998"): [line.split("\t")[6] for line in reddy.splitlines()[2:]],
    }
    for (site, year), cells in sunlight.items():
        sun = np.array(cells, float).clip(0)
        time = np.datetime64(year, "ms") + np.arange(len(sun)) * 1_800_000
        table = pl.DataFrame({"TIMESTAMP_START": time, "Qle": 0.3 * sun + 5})
        table.write_csv(folder / f"toy/{site}.csv")


@pytest.fixture(scope="module")
def mixed(shared, tmp_path_factory, in_process):
    folder = tmp_path_factory.mktemp("mixed")
    for source in ("fluxnet", "ameriflux", "reddyproc"):
        shutil.copytree(shared / "data/wild" / source, folder / "own", dirs_exist_ok=True)
        (folder / "own").chmod(0o755)
    write_toy_model(folder)
    run(folder, "init", ".", shared / "data/plumber2")
    run(folder, "build", "sites", "--lake", "towers")
    with (folder / "data_catalog.yaml").open("a") as catalog:
        catalog.write("analysis: {fluxes: [Qle], resamples: 50}\n")
    run(folder, "build")
    return folder


def rows(folder, query, lake="lake"):
    with lsm_duck.connect(folder / lake) as connection:
        return connection.sql(query).fetchall()


@pytest.mark.parametrize(
    ("site", "expected"),
    [
        ("CH-Cha", {
            "count(*)": 99, "min(time)::text": "2005-01-01 00:00:00", "avg(Tair)": 277.075,
            "sum(Precip) * 1800": 7.748, "avg(Qle)": 113.062, "count_if(Qle_measured)": 0,
            "any_value(igbp)": "GRA", "avg(latitude)": 47.2102, "avg(longitude)": 8.4104,
        }),
        ("US-CRT", {
            "count(*)": 17_520, "avg(Tair)": 283.821, "round(sum(Precip) * 1800, 2)": 1041.39,
            "count(Qle)": 9221, "avg(Qle)": 88.795, "count(NEE)": 9144, "avg(NEE)": -1.410,
            "any_value(igbp)": "CRO", "avg(latitude)": 41.6285, "avg(longitude)": -83.3471,
        }),
        ("DE-Tha", {
            "count(*)": 17_520, "min(time)::text": "1998-01-01 00:00:00", "count(Qle)": 15_064,
            "avg(Qle)": 36.421, "avg(SWdown)": 116.493, "any_value(igbp)": "ENF",
        }),
    ],
)  # fmt: skip
def test_right_values(mixed, site, expected):
    (found,) = rows(
        mixed, f"select {', '.join(expected)} from observations join sites using (site) "
        f"where site = '{site}'", "towers",
    )  # fmt: skip
    assert dict(zip(expected, found, strict=True)) == pytest.approx(expected, abs=5e-4)


def test_they_are_scored_beside_plumber2_with_trained_benchmarks(mixed):
    assert rows(mixed, "select count(*) from sites") == [(18,)]
    scored = dict(
        rows(
            mixed,
            "select model, value from metrics "
            "where site = 'US-CRT' and flux = 'Qle' and filter = 'none' and metric = 'nme'",
        )
    )
    assert set(scored) == {"toy", "1lin", "3km27", "GBM", "6km729lag", "RF"}
    assert max(scored.values()) < 1
    filters = "select distinct filter from metrics where site = '{}' and model = 'toy' and n > 5000"
    usual = {"none", "lrf95", "lrf50", "daytime", "physical"}
    # DE-Tha's file has no wind.
    assert {name for (name,) in rows(mixed, filters.format("DE-Tha"))} == usual
    assert {name for (name,) in rows(mixed, filters.format("US-CRT"))} == usual | {"windy"}


def test_the_findings_say_what_was_done_and_no_check_objects(mixed):
    said = " ".join(m for (m,) in rows(mixed, f"select message from findings where site in {OWN}"))
    for words in ("The tower has no LAI", "trained without it", "Missing weather stays missing"):
        assert words in said
    assert "left out" not in said


def test_every_result_works(mixed):
    assert "US-CRT" in run(mixed, "explain", "toy", "--flux", "Qle")
    run(mixed, "report")
    run(mixed, "export", "bundle")
    terms = (mixed / "bundle/DATA_LICENCE.md").read_text()
    for words in ("AmeriFlux Legacy Data Policy", "ICOS Carbon Portal", "Ukkola"):
        assert words in terms


@pytest.mark.parametrize(("site", "seconds"), [("DK-Fou", 1800), ("US-Cop", 3600)])
def test_a_plumber2_tower_written_back_as_oneflux_is_the_same(shared, tmp_path, site, seconds):
    met, flux = (next(shared.glob(f"data/plumber2/*/{site}_*_{k}.nc")) for k in ("Met", "Flux"))
    names = {
        met: {
            "Tair": "TA_F", "SWdown": "SW_IN_F", "LWdown": "LW_IN_F", "VPD": "VPD_F", "RH": "RH",
            "Psurf": "PA_F", "Precip": "P_F", "Wind": "WS_F", "CO2air": "CO2_F_MDS",
        },
        flux: {"Qle": "LE_F_MDS", "Qh": "H_F_MDS", "NEE": "NEE_VUT_REF", "GPP": "GPP_NT_VUT_REF"},
    }  # fmt: skip
    columns = {}
    for path, own in names.items():
        with netCDF4.Dataset(path) as file:
            start = np.datetime64(file["time"].units.split("since ")[1], "ms")
            columns["TIMESTAMP_START"] = start + 1000 * file["time"][:].data.astype(int)
            for ours, theirs in own.items():
                for ending in ("", "_qc"):
                    if ours + ending in file.variables:
                        values = file[ours + ending][:].astype("f8").filled(np.nan).ravel()
                        columns[theirs + ending.upper()] = values
    columns["TA_F"] -= 273.15
    columns["PA_F"] /= 1000
    columns["P_F"] *= seconds
    written = tmp_path / "tower.csv"
    pl.DataFrame(columns).fill_nan(-9999).write_csv(written, datetime_format="%Y%m%d%H%M")

    settings = Observations(Source(), Source()), Analysis(fluxes=tuple(names[flux]))
    original = read_tower(site, TowerFiles((met,), (flux,)), *settings)
    again = read_tower(site, TowerFiles((written,), (written,)), *settings)
    assert (again.time == original.time).all()
    assert again.info["fingerprint"] == original.info["fingerprint"]
    for name in (*names[met], *names[flux]):
        np.testing.assert_array_equal(again.values[name], original.values[name], name)
        np.testing.assert_array_equal(again.measured[name], original.measured[name], name)
    # ONEFlux has no Qair, so it is derived, and not by the formula that PLUMBER2 used.
    assert 0.95 < np.median(again.values["Qair"] / original.values["Qair"]) < 1.01
