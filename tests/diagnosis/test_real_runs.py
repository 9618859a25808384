"""The faults of three real land models at 15 towers, against the default best models."""

import pytest
import yaml

import lsm_duck

CABLE = "data/cable/{}/{{site}}_*_out.nc"


@pytest.fixture(scope="module")
def lake(shared, tmp_path_factory, in_process):
    folder = tmp_path_factory.mktemp("faults")
    (folder / "data").symlink_to(shared / "data")
    topsoil = {"topsoil": {"variable": "SoilMoist", "layer": 1}}
    catalog = {
        "observations": {
            "met": "data/plumber2/Met/{site}_*_Met.nc",
            "flux": "data/plumber2/Flux/{site}_*_Flux.nc",
        },
        "models": {
            "main": CABLE.format("main"),
            "with_soil": {"path": CABLE.format("main"), "states": topsoil},
            "branch": CABLE.format("branch"),
            "noahmp": "data/noahmp/{site}/*.LDASOUT_DOMAIN1",
            "ecland": "data/ecland/{site}/o_*.nc",
        },
    }
    (folder / "data_catalog.yaml").write_text(yaml.safe_dump(catalog))
    return lsm_duck.build(folder / "data_catalog.yaml", tables=["errors", "states"], progress=False)


def first(lake, model, flux):
    condition = lsm_duck.explain(model, lake, flux=flux).fluxes[flux].conditions[0]
    return condition, {bound.driver: bound for bound in condition.bounds}


def test_cable_evaporates_too_much_after_rain(lake):
    condition, bounds = first(lake, "main", "Qle")
    assert bounds.keys() & {"days_since_rain", "rain_30d"} and condition.confirmed_on == "sites"
    assert condition.excess_pct >= 30 and condition.concentration >= 3.5
    assert condition.figures.mean_error > 0 and condition.inmv_if_fixed < condition.inmv


def test_its_top_soil_says_more(lake):
    condition, bounds = first(lake, "with_soil", "Qle")
    assert bounds["topsoil"].above and condition.concentration >= 4


def test_its_sensible_heat_peaks_late(lake):
    assert "Qh peaks late" in lsm_duck.explain("main", lake, flux="Qh").summary[0]
    at_one = lsm_duck.explain("main", lake, flux="Qh", where="site = 'DK-Fou'").fluxes["Qh"]
    # By NumPy, from the files themselves.
    assert {part.component: part.mse for part in at_one.budget} == pytest.approx(
        {"bias": 161.27, "seasonal": 148.01, "daily": 244.78, "diurnal": 98.29, "rest": 429.99},
        abs=0.006,
    )


def test_noahmp_errs_in_frost_and_ecland_in_rain(lake):
    assert first(lake, "noahmp", "Qh")[1]["Tair"].up_to <= 0
    assert first(lake, "ecland", "Qle")[1]["days_since_rain"].up_to < 1


def test_cable_s_drought_switch_acts_in_dry_spells(lake):
    result = lsm_duck.compare("main", "branch", lake, by="days_since_rain")
    assert [flux.verdict for flux in result.fluxes.values()] == ["better"] * 3
    assert not result.regression and result.summary[0].startswith("Qle got better")
    raining, *_, dry, _unknown = (group.figures for group in result.fluxes["Qle"].groups)
    assert dry.departure > 3 * raining.departure and dry.mean_error > dry.reference_mean_error
