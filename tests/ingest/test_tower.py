import re

import numpy as np
import pandas as pd
import pytest

from lsm_duck.core.errors import UserError
from lsm_duck.ingest.checks.twins import identical_sites, judge_towers
from tests.support.dialects import (
    SECONDS,
    SITE,
    START,
    STEPS,
    ingest,
    ingest_catalog,
    synthetic,
    write,
    write_tower,
)

MET, SEEN, _ = synthetic()
FLAGS = np.resize(np.array([0, 1, 2, 10], "f4"), STEPS)


def read(folder, met=None, flux=None, rest="", observations="", **options):
    for name, columns in (("met", met or MET), ("flux", flux or SEEN)):
        write(folder / f"towers/{SITE}_{name}.nc", columns, **options)
    return ingest(folder, "", observations, rest).towers[SITE]


def messages(tower):
    return " ".join(found["message"] for found in tower.findings)


def test_a_tidy_tower_passes_bit_for_bit(tmp_path):
    tower = read(tmp_path)
    assert all(tower.values[k].tobytes() == v.tobytes() for k, v in (MET | SEEN).items())
    assert (tower.time[0], tower.time.dtype, len(tower.time)) == (START, "M8[ms]", STEPS)
    assert tower.measured["Qle"].all()
    assert np.isnan(tower.values["LAI"]).all()
    assert not tower.measured["LAI"].any()


def test_vpd_in_kpa_under_the_label_hpa(tmp_path):
    tenth = MET["VPD"] / np.float32(10)
    tower = read(tmp_path, MET | {"VPD": tenth})
    assert tower.values["VPD"].tobytes() == (tenth * np.float32(10)).tobytes()
    assert "multiplied by 10" in messages(tower)


def test_rh_that_is_mostly_a_fraction_under_the_label_percent(tmp_path):
    percent = 100 * 900 / (900 + 100 * MET["VPD"])
    mixed = np.where(np.arange(STEPS) < 900, percent / 100, percent)
    np.testing.assert_allclose(read(tmp_path, MET | {"RH": mixed}).values["RH"], percent, rtol=1e-6)


def test_derived_weather(tmp_path):
    ones = np.ones(STEPS, "f4")
    met = {
        "SWdown": MET["SWdown"], "Tair": 20 * ones, "PSurf": 1000 * ones, "Qair": 0.01 * ones,
        "Wind_N": 3 * ones, "Wind_E": -4 * ones, "Rainf": 2e-4 * ones, "Snowf": 1e-4 * ones,
    }  # fmt: skip
    units = {"Tair": "C", "PSurf": "mb", "Rainf": "mm/s", "Snowf": "kg/m2/s"}
    units |= {"Wind_N": "m/s", "Wind_E": "m/s"}
    tower = read(tmp_path, met, attributes={name: {"units": u} for name, u in units.items()})
    # At 20 C es is 2333.44 Pa, and e is 1000 / 0.62578 = 1598.01 Pa.
    expected = {
        "Tair": 293.15,
        "Psurf": 1e5,
        "Wind": 5,
        "Precip": 3e-4,
        "VPD": 7.3543,
        "RH": 68.483,
    }
    assert {name: tower.values[name][0] for name in expected} == pytest.approx(expected, rel=2e-5)


def test_a_false_label_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"(?s)Tair is typically 1\d.*Tair: \{units: degC\}"):
        read(tmp_path, MET | {"Tair": MET["Tair"] - 273.15})


@pytest.mark.parametrize(
    ("facts", "heat", "carbon"),
    [
        ({"source": "FLUXNET2015 dataset"}, [0], [0]),
        ({"source": "OzFlux dataset"}, [0, 10], [0, 10]),
        ({"source": "La Thuile dataset"}, [0], [1, 2]),
        ({"Production_source": "PALS automated netcdf conversion"}, [1], [1]),
    ],
)
def test_flags(tmp_path, facts, heat, carbon):
    qle = np.where(np.arange(STEPS) < 8, np.nan, SEEN["Qle"])
    tower = read(tmp_path, flux=SEEN | {"Qle": qle, "Qle_qc": FLAGS, "NEE_qc": FLAGS}, facts=facts)
    np.testing.assert_array_equal(tower.measured["Qle"], np.isin(FLAGS, heat) & ~np.isnan(qle))
    np.testing.assert_array_equal(tower.measured["NEE"], np.isin(FLAGS, carbon))
    assert tower.measured["Qh"].all()


def test_a_flag_rule_that_leaves_nothing_is_a_finding(tmp_path):
    assert "no value of Qh was measured" in messages(
        read(tmp_path, flux=SEEN | {"Qh_qc": FLAGS + 1})
    )


def test_an_hour_is_measured_only_if_both_halves_are(tmp_path):
    flags = np.resize(np.array([0, 0, 0, 1], "f4"), STEPS)
    tower = read(tmp_path, flux=SEEN | {"Qh_qc": flags}, observations="step: 1h")
    assert tower.measured["Qh"][:4].tolist() == [True, False, True, False]
    assert tower.info["step_seconds"] == 3600


def test_closure(tmp_path):
    sun = 1 + MET["SWdown"] / 64
    flux = {"Qle": 30 * sun, "Qh": 10 * sun, "NEE": -sun, "Rnet": 50 * sun}
    flux |= {"Qle_cor": 33 * sun, "Qh_cor": 11 * sun}
    flux["Qle"][0], flux["Rnet"][0] = np.nan, 1e3
    for closure, qle, qh in (("none", 30, 10), ("plumber2", 33, 11), ("site", 37.5, 12.5)):
        values = read(tmp_path, flux=flux, rest=f"analysis: {{closure: {closure}}}").values
        np.testing.assert_allclose(
            [values["Qle"][:2], values["Qh"][:2]], [[np.nan, qle], [qh] * 2], rtol=1e-6
        )


@pytest.mark.parametrize("closure", ["plumber2", "site"])
def test_a_site_that_cannot_be_closed_keeps_only_nee(tmp_path, closure):
    tower = read(tmp_path, rest=f"analysis: {{closure: {closure}}}")
    assert [f for f in SEEN if not np.isnan(tower.values[f]).all()] == ["NEE"]
    assert "cannot be closed" in messages(tower)


@pytest.mark.parametrize("lead", [900, 1800])
def test_stamps_of_towers(tmp_path, lead):
    tower = read(tmp_path, time=SECONDS + lead)
    assert tower.time[0] == START
    np.testing.assert_array_equal(tower.values["Qle"], SEEN["Qle"])


def test_forcing_is_settled_against_the_fluxes_by_sunlight(folder):
    write(folder / f"towers/{SITE}_flux.nc", SEEN | {"SWdown": MET["SWdown"]})
    stretch = {name: values[7:900] for name, values in MET.items()}
    write(folder / f"towers/{SITE}_met.nc", stretch, time=SECONDS[7:900] + 1800)
    tair = ingest(folder, "").towers[SITE].values["Tair"]
    np.testing.assert_array_equal(tair[7:900], stretch["Tair"])


def test_a_tower_in_utc_needs_its_offset(tmp_path):
    utc = {"time": SECONDS - 36000, "time_attributes": {"units": "seconds since 2004-02-20 00:00Z"}}
    with pytest.raises(UserError, match="utc_offset"):
        read(tmp_path, **utc)
    assert read(tmp_path, observations="utc_offset: 10", **utc).time[0] == START
    assert read(tmp_path, observations="utc_offset: 10", **utc | {"time": SECONDS}).time[0] == START


def test_a_copy_under_another_name_place_and_date_is_recognised(folder):
    write_tower(folder, "XX-Bbb")
    write_tower(folder, "XX-Ccc", longitude=20.0)
    for name, columns in (("met", synthetic("XX-Ccc")[0]), ("flux", SEEN)):
        write(folder / f"towers/XX-Ccc_{name}.nc", columns, time=SECONDS + 86400 * 366)
    infos = {site: tower.info for site, tower in ingest(folder, "").towers.items()}
    assert infos[SITE]["fingerprint"] == infos["XX-Ccc"]["fingerprint"]
    assert identical_sites(infos) == [[SITE, "XX-Ccc"]]
    assert [found["site"] for found in judge_towers(infos)] == [SITE, "XX-Ccc"]


def test_rain_in_mm_a_step_without_units_is_refused_with_candidates(tmp_path):
    rain = np.where(np.arange(STEPS) % 97 == 3, 0.2 + np.arange(STEPS) / 500, 0)
    times = START + SECONDS.astype("m8[s]")
    table = pd.DataFrame({"time": times, "SWdown": MET["SWdown"], "P": rain} | SEEN)
    table.to_csv(tmp_path / "tower.csv", index=False)

    def read_table(settings):
        met = f"met: {{path: tower.csv, Precip: {{variable: P, {settings}}}}}"
        (tmp_path / "c.yaml").write_text(f"observations: {{{met}, flux: tower.csv, sites: [A]}}")
        return ingest_catalog(tmp_path / "c.yaml").towers["A"].values["Precip"]

    with pytest.raises(UserError, match=r"Precip is typically.*units: mm per 30min"):
        read_table("")
    np.testing.assert_allclose(read_table("units: mm per 30min"), rain / 1800, rtol=1e-6)


def test_impossible_values_are_left_out_unless_kept(tmp_path):
    odd = np.arange(STEPS) % 100 == 20
    met = MET | {"Tair": np.where(odd, -6999, MET["Tair"]), "Wind": np.where(odd, 120, MET["Wind"])}
    flux = SEEN | {"NEE": np.where(odd, -99, SEEN["NEE"])}
    tower = read(tmp_path, met, flux)
    for name, clean in (("Tair", MET), ("Wind", MET), ("NEE", SEEN)):
        np.testing.assert_array_equal(tower.values[name], np.where(odd, np.nan, clean[name]))
    assert np.isnan(tower.values["RH"][odd]).all()
    line = re.search("`(keep: [^`]*Wind[^`]*)`", messages(tower))[1]
    kept = read(tmp_path, met, flux, observations=line).values
    assert (kept["Wind"][odd] == 120).all()
    assert np.isnan(kept["Tair"][odd]).all()


def test_supersaturated_air_stays_and_is_counted(tmp_path):
    qair = np.where(np.arange(STEPS) < 7, 0.05, MET["Qair"] / 2).astype("f4")
    tower = read(tmp_path, MET | {"Qair": qair})
    np.testing.assert_array_equal(tower.values["Qair"], qair)
    assert "above saturation at 7 of 960 steps" in messages(tower)


def test_a_tower_flux_with_its_sign_turned_is_left_out(tmp_path):
    tower = read(tmp_path, flux=SEEN | {"Qh": -SEEN["Qh"]})
    assert np.isnan(tower.values["Qh"]).all()
    np.testing.assert_array_equal(tower.values["Qle"], SEEN["Qle"])


@pytest.mark.parametrize("facts", [{}, {"QC_flag_descriptions": "Fraction (0-1) observed"}])
def test_flags_that_are_the_share_measured(tmp_path, facts):
    shares = np.resize(np.array([1, 0, 0.5 * (not facts)], "f4"), STEPS)
    tower = read(tmp_path, flux=SEEN | {"Qh_qc": shares}, facts=facts)
    np.testing.assert_array_equal(tower.measured["Qh"], shares == 1)


def test_a_partitioned_flux_is_measured_where_nee_is(tmp_path):
    flux = SEEN | {"GPP": 3 - SEEN["NEE"], "NEE_qc": FLAGS, "GPP_qc": 0 * FLAGS}
    tower = read(tmp_path, flux=flux, rest="analysis: {fluxes: [GPP]}")
    np.testing.assert_array_equal(tower.measured["GPP"], FLAGS == 0)
