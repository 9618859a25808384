import sys
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.pipeline.executor import open_runner
from tests.support.training import (
    KINDS,
    assert_out_of_sample,
    nme,
    synthetic_tower,
    synthetic_towers,
    train_all,
    train_one,
    write_sites,
)


def said(trained):
    return [(f["site"], f["variable"]) for f in trained.findings if f["variable"]]


@pytest.mark.parametrize("name", KINDS)
def test_a_sites_fluxes_never_touch_its_predictions(tmp_path, name):
    predicted = assert_out_of_sample(tmp_path, name, synthetic_towers(), "S1", "S0")
    for flux in DEFAULT_FLUXES:
        assert nme(predicted[flux], synthetic_tower(1)[flux]) < 0.5


@pytest.mark.parametrize("name", KINDS[:4])
def test_gap_filled_fluxes_are_not_learnt(tmp_path, name):
    towers = synthetic_towers(2)
    _, before = train_one(tmp_path, name, towers)
    towers["S1"]["Qle"][~towers["S1"]["Qle_measured"]] = 9999
    assert_equal(train_one(tmp_path, name, towers)[1], before)


@pytest.mark.parametrize("name", ["STH_km27", "RF"])
def test_identical_sites_are_held_out_together(tmp_path, name):
    towers = synthetic_towers(3)
    _, before = train_one(tmp_path, name, towers | {"S9": towers["S0"]})
    towers["S0"]["Qle"] *= 5
    _, after = train_one(tmp_path, name, towers | {"S9": towers["S0"]})
    assert_allclose(after["S9"]["Qle"], before["S9"]["Qle"], rtol=1e-6, atol=1e-5)


def test_company_order_and_workers_change_nothing_but_the_seed_does(tmp_path):
    sites, names = write_sites(tmp_path, synthetic_towers(3)), ["3km27", "RF", "GBM"]
    with open_runner(jobs=2, progress=False) as run:
        together = train_all(tmp_path, names, dict(reversed(sites.items())), run=run)
    for name in names:
        assert_equal(train_all(tmp_path, [name], sites)[name][1], together[name][1])
    reseeded = train_all(tmp_path, ["RF"], sites, seed=1)
    assert (reseeded["RF"][1]["S0"]["Qle"] != together["RF"][1]["S0"]["Qle"]).any()


def test_a_site_without_a_required_input_is_left_out(tmp_path):
    towers = synthetic_towers()
    towers["S2"]["Wind"][:] = np.nan
    trained, predicted = train_one(tmp_path, "STHW_km27", towers)
    assert list(predicted) == ["S0", "S1", "S3"]
    assert said(trained) == [("S2", "Wind")]


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.usefixtures("brief_lstm")
def test_a_gap_in_the_present_weather_is_a_gap_in_the_prediction(tmp_path, name):
    towers = synthetic_towers(2)
    towers["S0"]["SWdown"][500:520] = np.nan
    trained, predicted = train_one(tmp_path, name, towers)
    assert_array_equal(np.flatnonzero(np.isnan(predicted["S0"]["Qh"])), range(500, 520))
    assert said(trained) == [("S0", "SWdown")]


@pytest.mark.parametrize("name", ["RF", "GBM"])
def test_a_site_without_lai_gets_the_model_without_lai(tmp_path, name):
    towers = synthetic_towers(3)
    towers["S0"]["LAI"][:] = np.nan
    trained, predicted = train_one(tmp_path, name, towers)
    assert said(trained) == [("S0", "LAI")]
    assert nme(predicted["S1"]["Qle"], towers["S1"]["Qle"]) < 0.4
    for tower in towers.values():
        tower["LAI"][:] = np.nan
    trained, without = train_one(tmp_path, name, towers)
    assert said(trained) == [(None, "LAI")]
    assert_equal(predicted["S0"], without["S0"])


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.usefixtures("brief_lstm")
def test_a_flux_that_only_one_site_has_is_not_predicted_there(tmp_path, name):
    towers = synthetic_towers(2)
    for variable in ("NEE", "LAI", "CO2air", "Psurf"):
        towers["S1"][variable][:] = np.nan
    trained, predicted = train_one(tmp_path, name, towers)
    assert trained.fluxes == {"S0": ["Qle", "Qh"], "S1": ["Qle", "Qh", "NEE"]}
    assert ("S0", "NEE") in said(trained)
    assert np.isfinite(predicted["S0"]["Qle"]).all()
    assert np.isfinite(predicted["S1"]["NEE"]).all()


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.usefixtures("brief_lstm")
def test_any_flux_is_trained_and_changes_no_other(tmp_path, name):
    towers = synthetic_towers(3)
    for tower in towers.values():
        tower |= {"GPP": 3 - tower["NEE"], "SWup": tower["Qh"] * np.nan}
        tower |= dict.fromkeys(("GPP_measured", "SWup_measured"), tower["NEE_measured"])
    towers["S2"]["GPP"][:] = np.nan
    trained, together = train_one(tmp_path, name, towers, fluxes=("SWup", "GPP", "Qle"))
    assert trained.fluxes == {site: ["GPP", "Qle"] for site in towers}
    assert said(trained) == []
    if name != "LSTM":
        assert nme(together["S0"]["GPP"], towers["S0"]["GPP"]) < 0.5
        for flux in ("GPP", "Qle"):
            _, alone = train_one(tmp_path, name, towers, fluxes=(flux,))
            assert_array_equal(alone["S0"][flux], together["S0"][flux])


@pytest.mark.parametrize("name", ["3km27", "6km729lag", "RF", "GBM"])
def test_the_defaults_predict_at_a_sparsely_equipped_tower(tmp_path, name):
    towers = synthetic_towers(3, days=120)
    _, before = train_one(tmp_path, name, towers)
    poor = towers["S9"] = synthetic_tower(4, days=30)
    for variable in ("LAI", "LWdown", "CO2air"):
        poor[variable][:] = np.nan
    poor["Precip"][:900] = poor["Wind"][:100] = poor["RH"][500:520] = np.nan
    trained, predicted = train_one(tmp_path, name, towers)
    assert_array_equal(np.flatnonzero(np.isnan(predicted["S9"]["Qh"])), range(500, 520))
    assert nme(predicted["S9"]["Qh"], poor["Qh"]) < 0.25
    assert nme(predicted["S0"]["Qh"], towers["S0"]["Qh"]) < 1.1 * nme(
        before["S0"]["Qh"], towers["S0"]["Qh"]
    )
    told = {f["variable"]: f["message"] for f in trained.findings if f["site"] == "S9"}
    assert told.pop("RH") == f"RH is missing at 1.39 % of timesteps, so {name} has gaps."
    if name != "3km27":
        assert "filled in" in told.pop("Wind")
        assert "LWdown" in told
        assert ("Precip" in told) == (name != "RF")
    assert all("trained without it" in message for message in told.values())


def test_a_twin_with_other_inputs_is_held_out_too(tmp_path):
    towers, results = synthetic_towers(3, days=100), []
    towers["S0"]["LWdown"][:] = np.nan
    for factor in (1, 5):
        towers["S1"]["Qle"] *= factor
        sites = write_sites(tmp_path, towers)
        for site in ("S0", "S1"):
            sites[site].info["year_digests"] = ["a common year"]
        results.append(
            train_all(tmp_path, ["6km729lag"], sites, fluxes=("Qle",))["6km729lag"][1]["S0"]["Qle"]
        )
    assert_allclose(*results, rtol=1e-5, atol=1e-4)


def test_what_cannot_be_trained_says_why(tmp_path):
    towers = synthetic_towers(2)
    assert "the catalog has 1" in train_one(tmp_path, "GBM", {"S0": towers["S0"]})[0].failure
    twins = {"A": towers["S0"], "B": deepcopy(towers["S0"])}
    assert "2 different sites" in train_one(tmp_path, "1lin", twins)[0].failure
    assert "longer than its window" in train_one(tmp_path, "6km729lag", towers)[0].failure
    towers["S0"]["LWdown"][:] = np.nan
    assert "with SWdown, LWdown, and" in train_one(tmp_path, "SL_lin", towers)[0].failure
    towers["S1"]["LWdown"][:] = np.nan
    assert "LWdown, which no site has" in train_one(tmp_path, "SL_lin", towers)[0].failure
    for tower in towers.values():
        tower |= {f"{flux}_measured": np.zeros(len(tower["time"]), bool) for flux in DEFAULT_FLUXES}
    for name in KINDS:
        assert "measured flux" in train_one(tmp_path, name, towers)[0].failure


def test_the_lstm_without_its_extra_is_refused_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "optax", None)
    sites = write_sites(tmp_path, synthetic_towers(2))
    with pytest.raises(UserError, match=r'pip install "\.\[lstm\]"'):
        train_all(tmp_path, ["1lin", "LSTM"], sites, run=None)


def test_sites_that_share_a_year_are_held_out_together(tmp_path):
    towers, results = synthetic_towers(3), []
    for factor in (1, 5):
        towers["S1"]["Qle"] *= factor
        sites = write_sites(tmp_path, towers)
        for site in ("S0", "S1"):
            sites[site].info["year_digests"] = [site, "a common year"]
        results.append(train_all(tmp_path, ["1lin"], sites)["1lin"][1]["S0"]["Qle"])
    assert_allclose(*results, rtol=1e-6)
