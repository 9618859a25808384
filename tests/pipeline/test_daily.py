"""`step: 1d`: daily output, and daily scores for a sub-daily model."""

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray
import yaml
from click.testing import CliRunner

import lsm_duck
from lsm_duck.cli import main
from tests.support.dialects import ingest, offered_lines, synthetic, write, write_tower
from tests.support.experiment import Experiment
from tests.support.real_runs import true_run

SITES = ["AU-Emr", "DK-Fou", "SD-Dem", "US-Cop", "US-Me6"]
FLUXES = ["Qle", "Qh", "NEE"]


def whole_days(frame):
    days = frame.astype("f8").resample("D")
    return days.mean().where(days.count().eq(days.size(), axis=0))


def observed(data, site, index):
    with netCDF4.Dataset(next(data.glob(f"plumber2/Flux/{site}_*"))) as nc:
        return pd.DataFrame({f: np.ma.filled(nc[f][:], np.nan).ravel() for f in FLUXES}, index)


@pytest.fixture(scope="module")
def real(shared, tmp_path_factory, in_process):
    """CABLE as it is, averaged here to a table, and averaged to NetCDF that stamps the end."""
    folder, data = tmp_path_factory.mktemp("daily"), shared / "data"
    (folder / "data").symlink_to(data)
    (folder / "days").mkdir()
    for site in SITES:
        days = whole_days(true_run(data, "cable", site))
        days.rename_axis("date").to_csv(folder / f"days/{site}.csv")
        units = {"units": f"days since {days.index[0]:%Y-%m-%d}"}
        columns = {flux: days[flux].to_numpy() for flux in FLUXES}
        ends = np.arange(1.0, len(days) + 1)
        write(folder / f"days/{site}.nc", columns, time=ends, time_attributes=units)
    catalog = {
        "observations": {
            "met": "data/plumber2/Met/{site}_*_Met.nc",
            "flux": "data/plumber2/Flux/{site}_*_Flux.nc",
            "sites": SITES,
            "step": "1d",
        },
        "models": {
            "cable": {"path": "data/cable/main/{site}_*", "states": {"snow": "SWE"}},
            "table": "days/{site}.csv",
            "ends": "days/{site}.nc",
            "noahmp": "data/noahmp/{site}/*",
        },
        "benchmarks": ["1lin", "3km27"],
        "best": ["ST_lin", "3km27"],
        "analysis": {"resamples": 50},
    }
    (folder / "data_catalog.yaml").write_text(yaml.safe_dump(catalog))
    return lsm_duck.build(folder / "data_catalog.yaml", progress=False)


def rows(lake, query):
    return lsm_duck.connect(lake).sql(query).fetchall()


@pytest.mark.parametrize("model", ["cable", "table", "ends", "noahmp"])
def test_the_metrics_are_those_of_pandas(real, shared, model):
    query = f"select site, flux, metric, n, value from metrics where model = '{model}'"
    found = {row[:3]: row[3:] for row in rows(real, f"{query} and filter = 'none'")}
    for site in SITES:
        run = true_run(shared / "data", "noahmp" if model == "noahmp" else "cable", site)
        own, seen = whole_days(run), whole_days(observed(shared / "data", site, run.index))
        for flux in own:
            m, o = pd.concat([own[flux], seen[flux]], axis=1).dropna().to_numpy().T
            expected = {
                "mbe": (m - o).mean(),
                "nme": np.abs(m - o).sum() / np.abs(o - o.mean()).sum(),
                "corr": np.corrcoef(m, o)[0, 1],
                "p95_diff": abs(np.quantile(m, 0.95) - np.quantile(o, 0.95)),
            }
            for metric, value in expected.items():
                assert found[site, flux, metric] == (len(m), pytest.approx(value, 1e-5, 1e-5))


def test_what_needs_the_daily_cycle_is_left_out_with_the_reason(real):
    assert rows(real, "select distinct filter from scores order by all") == [
        ("lrf50",), ("lrf95",), ("none",), ("windy",),
    ]  # fmt: skip
    assert rows(real, "from daily_peaks") == []
    said = " ".join(message for (message,) in rows(real, "select message from findings"))
    assert "`daytime` and `physical` are left out" in said
    assert "`overlap` needs 1,000 values, and so is left out at AU-Emr, DK-Fou, US-Cop." in said
    assert rows(real, "select max(y_high) <= 500 from fingerprints where y_variable = 'SWdown'")[0][
        0
    ]


@pytest.mark.parametrize(
    "command",
    [["check"], ["explain", "cable"], ["compare", "cable", "noahmp"], ["report"], ["export", "b"]],
)
def test_the_commands_work_on_days(real, in_process, monkeypatch, command):
    monkeypatch.chdir(real.parent)
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0, result.output
    assert "peaks" not in result.output


def test_score_takes_days_or_shorter_steps(real, shared):
    run = true_run(shared / "data", "cable", "US-Me6", sunlight=True)
    [(built,)] = rows(
        real, "select inmv from site_scores where (model, flux, site) = ('cable', 'Qh', 'US-Me6')"
    )
    for frame in (run, whole_days(run)):
        scores = lsm_duck.score(frame, "US-Me6", real)
        assert scores.filter(flux="Qh", metric="inmv")["value"].item() == pytest.approx(built, 1e-4)


@pytest.mark.parametrize("days", [1, -1, 30, 200])
def test_daily_values_on_the_wrong_days_are_stopped(real, shared, days):
    run = whole_days(true_run(shared / "data", "cable", "DK-Fou"))
    with pytest.raises(lsm_duck.UserError, match="out of time"):
        lsm_duck.score(run.apply(np.roll, shift=days), "DK-Fou", real)


def test_benchmarks_are_trained_at_the_towers_step_and_not_again(tmp_path, in_process, monkeypatch):
    experiment = Experiment(tmp_path, sites=3, days=20)
    experiment.catalog |= {"benchmarks": ["1lin", "STH_km27"], "best": ["1lin"]}
    site = experiment.sites[0]
    experiment.observed[site]["Qle"][50] = experiment.runs["lsm"][site]["Qle"][150] = np.nan
    experiment.write().build("scores")
    query = f"select time, Qle from simulations where model = 'STH_km27' and site = '{site}'"
    trained = pd.DataFrame(experiment.rows(query)).set_index(0)

    monkeypatch.setattr("lsm_duck.pipeline.stages.training.train", None)
    experiment.catalog["observations"]["step"] = "1d"
    experiment.build("scores")
    days = pd.DataFrame(experiment.rows(query)).set_index(0)
    pd.testing.assert_frame_equal(days, whole_days(trained), check_freq=False, rtol=1e-6)
    own = f"model = 'lsm' and site = '{site}' and filter = 'none' and metric = 'nme'"
    assert experiment.rows(f"select flux, n from metrics where {own} order by n, flux") == [
        ("Qle", 18), ("NEE", 20), ("Qh", 20),
    ]  # fmt: skip


@pytest.mark.parametrize(("settings", "expected"), [("", 1), ("measured_pct: 75", 2)])
def test_a_day_is_measured_by_a_share_of_its_steps(tmp_path, in_process, settings, expected):
    write_tower(tmp_path)
    flags = np.ones(960, "f4")
    flags[:39] = flags[48:84] = flags[96:131] = 0
    write(tmp_path / "towers/XX-Aaa_flux.nc", synthetic()[1] | {"Qh_qc": flags})
    paths = "met: 'towers/{site}_met.nc', flux: 'towers/{site}_flux.nc'"
    text = (
        f"observations: {{{paths}, step: 1d}}\nanalysis: {{{settings}}}\nbenchmarks: []\nbest: []"
    )
    (tmp_path / "c.yaml").write_text(text)
    lake = lsm_duck.build(tmp_path / "c.yaml", progress=False)
    assert rows(lake, "select count_if(Qh_measured), count(*) from observations") == [
        (expected, 20)
    ]


def test_daily_output_asks_for_the_line_and_init_writes_it(tmp_path, in_process, monkeypatch):
    write_tower(tmp_path)
    days = {flux: values.reshape(-1, 48).mean(1) for flux, values in synthetic()[2].items()}
    write(tmp_path / "runs/XX-Aaa.nc", days, time=(np.arange(20) + 0.5) * 86400)
    with pytest.raises(lsm_duck.UserError, match="is daily output") as error:
        ingest(tmp_path)
    assert offered_lines(error) == ["step: 1d"]
    with pytest.raises(lsm_duck.UserError, match="for every site"):
        ingest(tmp_path, observations="step: {XX-Aaa: 1d}")

    (tmp_path / "data_catalog.yaml").unlink()
    monkeypatch.chdir(tmp_path)
    for command in (["init", "runs", "--towers", "towers"], ["build"]):
        assert CliRunner().invoke(main, command).exit_code == 0
    found = [value for (value,) in rows("lake", "select Qh from simulations order by time")]
    np.testing.assert_allclose(found, days["Qh"])


@pytest.mark.parametrize("parts", [("year", "month", "day"), ("year", "doy")])
def test_a_day_in_parts_is_that_day(real, shared, parts):
    days = whole_days(true_run(shared / "data", "cable", "DK-Fou"))[90:250]
    index = days.index
    named = {"year": index.year, "month": index.month, "day": index.day, "doy": index.day_of_year}
    in_parts = days.assign(**{part: named[part] for part in parts}).reset_index(drop=True)
    assert lsm_duck.score(in_parts, "DK-Fou", real).equals(lsm_duck.score(days, "DK-Fou", real))


def test_a_models_habit_says_nothing_of_days_averaged_afterwards(real, shared):
    """CABLE stamps the end of a step, and xarray the start of a day."""
    with xarray.open_dataset(next(shared.glob("data/cable/main/DK-Fou*"))) as run:
        days = run[FLUXES].resample(time="1D").mean(keep_attrs=True)
    with pytest.raises(lsm_duck.UserError, match="`stamp: start` or `stamp: end`"):
        lsm_duck.score(days, "DK-Fou", real)
    unchecked = lsm_duck.score(days, "DK-Fou", real, check=False)
    assert unchecked.equals(lsm_duck.score(days, "DK-Fou", real, stamp="start"))


@pytest.mark.parametrize("hours", [11.75, 23.5])
def test_days_stamped_within_the_day_get_the_settings_that_read_them(real, shared, hours):
    days = whole_days(true_run(shared / "data", "cable", "DK-Fou"))
    stamped = days.shift(freq=pd.Timedelta(hours=hours))
    with pytest.raises(lsm_duck.UserError, match=f"`stamp: start, shift_hours: -{hours}`"):
        lsm_duck.score(stamped, "DK-Fou", real)
    found = lsm_duck.score(stamped, "DK-Fou", real, stamp="start", shift_hours=-hours)
    assert found.equals(lsm_duck.score(days, "DK-Fou", real))


def test_a_tower_whose_gaps_leave_few_whole_days_gets_a_warning(tmp_path, in_process):
    experiment = Experiment(tmp_path, sites=1, days=20)
    experiment.observed[experiment.sites[0]]["Qle"][3 * 48 :: 48] = np.nan
    experiment.catalog["observations"]["step"] = "1d"
    experiment.write().build("scores")
    warned = "severity = 'warning' and message like '%no gap%'"
    [(flux, message)] = experiment.rows(f"select variable, message from findings where {warned}")
    assert flux == "Qle"
    assert "only 3 of 20 steps of 1 day" in message
