"""Faults in a part of a real run or tower: one month, one year or one flux."""

import re
import shutil

import netCDF4
import numpy as np
import pytest

from lsm_duck.core.errors import UserError
from tests.support.dialects import ingest_catalog, offered_lines
from tests.support.real_runs import (
    copy_tower,
    read_runs,
    read_towers,
    rolled,
    tower,
    true_run,
    write_runs,
    wrong_values,
)

DAY = 48
YEAR = 365 * DAY


@pytest.fixture
def data(shared):
    return shared / "data"


@pytest.fixture
def read(data, tmp_path):
    def read_one(site, run, entry=None):
        write_runs(tmp_path, {site: run})
        return read_runs(data, tmp_path, [site], entry)

    return read_one


def test_a_smoothed_copy_of_sunlight_does_not_hide_a_late_month(data, read):
    run, july = true_run(data, "cable", "DK-Fou", sunlight=True), slice(181 * DAY, 212 * DAY)
    run["SWdown"] = run.SWdown.rolling(3, center=True, min_periods=1).mean().astype("f4")
    assert wrong_values(data, "cable", read("DK-Fou", run)) == 0
    run.iloc[july] = rolled(run, 4).iloc[july]
    with pytest.raises(UserError, match=r"SWdown is not the tower's .* from 2005-07-01"):
        read("DK-Fou", run)


def test_a_week_of_sunlight_does_not_prove_a_year(data, read):
    sunlight = true_run(data, "cable", "DK-Fou", sunlight=True).SWdown[: 7 * DAY]
    with pytest.raises(UserError, match="3h late"):
        read("DK-Fou", rolled(true_run(data, "cable", "DK-Fou"), 6).assign(SWdown=sunlight))


def test_a_fill_value_in_the_copy_of_sunlight_is_no_evidence(data, read):
    run = true_run(data, "cable", "DK-Fou", sunlight=True)
    run.loc[run.index[7::300], "SWdown"] = 9999
    assert wrong_values(data, "cable", read("DK-Fou", run)) == 0


def test_rounded_output_loses_no_value(data, read):
    run = true_run(data, "ecland", "DK-Fou").round(1)
    np.testing.assert_array_equal(read("DK-Fou", run).runs["DK-Fou"].fluxes["NEE"], run.NEE)


def test_rounded_output_that_stops_varying(data, read):
    run = true_run(data, "ecland", "DK-Fou").round(1)
    run.loc[run.index[190 * DAY :], "NEE"] = 0
    assert np.isnan(read("DK-Fou", run).runs["DK-Fou"].fluxes["NEE"][190 * DAY :]).all()


def test_gaps_that_were_filled_with_zeros(data, read):
    run = true_run(data, "cable", "ZM-Mon")
    run.iloc[7::50] = 0
    outcome = read("ZM-Mon", run)
    assert wrong_values(data, "cable", outcome) == 0
    assert np.isnan(outcome.runs["ZM-Mon"].fluxes["NEE"]).sum() == len(run[7::50])


@pytest.mark.parametrize(("factor", "guard"), [(-1, "sign"), (1e-3, "size")])
@pytest.mark.parametrize("flux", ["Qle", "Qh", "NEE"])
def test_one_year_that_was_written_another_way(data, read, flux, factor, guard):
    run = true_run(data, "cable", "IT-CA1", sunlight=True)
    run.loc[run.index[-YEAR:], flux] *= factor
    with pytest.raises(UserError, match=f"{flux} has another {guard} in some years") as error:
        read("IT-CA1", run)
    assert offered_lines(error) == []
    confirm = re.search("`(confirm: .*?)`", str(error.value))[1]
    kept = read("IT-CA1", run, f'm: {{path: "runs/{{site}}.parquet", {confirm}}}')
    np.testing.assert_array_equal(kept.runs["IT-CA1"].fluxes[flux], run[flux])


def test_a_run_of_nee_alone_that_is_late(data, read):
    with pytest.raises(UserError, match="its NEE follows the tower's passing clouds about"):
        read("ZM-Mon", rolled(true_run(data, "cable", "ZM-Mon")[["NEE"]], 6))


def read_model(data, folder, site, name):
    for file in copy_tower(data, folder, site):
        file.close()
    return read_towers(folder, site, rest=f"models: {{m: {{path: {name}, site: {site}}}}}\n")


def test_sunlight_that_moves_an_end_stamped_run_off_its_axis_is_a_warning(data, tmp_path):
    shutil.copyfile(next(data.glob("cable/main/DK-Fou*")), tmp_path / "run.nc")
    with netCDF4.Dataset(tmp_path / "run.nc", "a") as nc:
        nc["SWdown"][:] = np.roll(nc["SWdown"][:], 2, axis=0)
    assert "SWdown is shifted" in read_model(data, tmp_path, "DK-Fou", "run.nc").said("warning")


def test_a_run_in_utc_of_other_years_is_not_asked_for_its_zone(data, tmp_path):
    shutil.copyfile(next(data.glob("noahmp/AR-SLu/*")), tmp_path / "run.nc")
    with pytest.raises(UserError, match="outside the tower's 2005-01-01"):
        read_model(data, tmp_path, "DK-Fou", "run.nc")


def spoilt_tower(data, folder, site, name, change):
    met, flux = copy_tower(data, folder, site)
    with met, flux:
        variable = (met if name in met.variables else flux)[name]
        variable[:] = change(variable[:])


@pytest.mark.parametrize(
    ("site", "flux", "change"),
    [
        ("AU-Emr", "Qle", lambda values: np.roll(values, 6, axis=0)),
        ("BW-Ma1", "NEE", lambda values: np.roll(values, 8, axis=0)),
        ("DK-Fou", "NEE", np.negative),
    ],
)
def test_a_tower_loses_just_the_flux_that_is_late_or_turned(data, tmp_path, site, flux, change):
    spoilt_tower(data, tmp_path, site, flux, change)
    found = read_towers(tmp_path, site).towers[site]
    for name, values in tower(data, site).values.items():
        np.testing.assert_array_equal(found.values[name], values * (np.nan if name == flux else 1))


def test_a_fill_value_within_the_range_of_the_weather(data, tmp_path):
    filled = np.arange(YEAR) % 300 == 7
    spoilt_tower(data, tmp_path, "DK-Fou", "CO2air", lambda v: np.where(filled, 999, v.T).T)
    found = read_towers(tmp_path, "DK-Fou").towers["DK-Fou"]
    np.testing.assert_array_equal(np.isnan(found.values["CO2air"]), filled)


@pytest.mark.parametrize(
    ("name", "factor", "units"),
    [("Qle", 1e-3, "kW/m2"), ("SWdown", 18e-4, "MJ/m2 per 30min"), ("NEE", 12.011e-6, "g C/m2/s")],
)
def test_a_tower_in_other_units_is_asked_for_them(data, tmp_path, name, factor, units):
    spoilt_tower(data, tmp_path, "DK-Fou", name, lambda values: values * factor)
    with pytest.raises(UserError, match=f"^DK-Fou.*{name} never passes.*{units}"):
        read_towers(tmp_path, "DK-Fou")
    setting = f"{name}: {{units: {units}}}"
    met, flux = (
        f"{{path: '{{site}}_*_{side}.nc', {setting * (name in own)}}}"
        for side, own in (("Met", ["SWdown"]), ("Flux", ["Qle", "NEE"]))
    )
    path = tmp_path / "data_catalog.yaml"
    path.write_text(f"observations:\n  met: {met}\n  flux: {flux}\n")
    found = ingest_catalog(path).towers["DK-Fou"]
    np.testing.assert_allclose(found.values[name], tower(data, "DK-Fou").values[name], rtol=1e-4)


def test_values_that_were_converted_under_their_old_label(data, tmp_path):
    met, flux = copy_tower(data, tmp_path, "DK-Fou")
    with met, flux:
        met["Tair"].units = "degC"
    with pytest.raises(UserError, match=r"`Tair: {units: K}`"):
        read_towers(tmp_path, "DK-Fou")


def test_a_flux_that_is_impossible_by_day_is_not_trusted_by_night(data, tmp_path):
    for file in copy_tower(data, tmp_path, "AU-Lit"):
        file.close()
    found = read_towers(tmp_path, "AU-Lit", rest="analysis: {fluxes: [Qle, Reco]}").towers["AU-Lit"]
    assert np.isnan(found.values["Reco"]).all()
    assert np.isfinite(found.values["Qle"]).all()


@pytest.mark.parametrize("steps", [183 * DAY, 183 * DAY + 24])
def test_a_run_of_another_season_is_not_taken_for_a_turned_one(data, read, steps):
    with pytest.raises(UserError, match="out of time") as error:
        read("DK-Fou", rolled(true_run(data, "cable", "DK-Fou"), steps))
    assert "sign" not in str(error.value)
