"""On real towers: training is out of sample and exact, and has the skill that the docs claim."""

import pytest

import lsm_duck
from lsm_duck.core.variables import DEFAULT_FLUXES
from tests.support.dialects import ingest_catalog
from tests.support.training import KINDS, assert_equals_a_refit, assert_out_of_sample

RIVALS = ["1lin", "3km27", "long_term729", "6km729lag", "RF"]


def write_catalog(shared, folder, rest):
    towers, catalog = shared / "data/plumber2", folder / "catalog.yaml"
    catalog.write_text(
        f"observations:\n  met: {towers}/Met/{{site}}_*.nc\n  flux: {towers}/Flux/{{site}}_*.nc\n"
        + rest
    )
    return catalog


@pytest.fixture(scope="module")
def towers(shared, tmp_path_factory):
    """One of each network, and an hourly one."""
    sites = "  sites: [AU-Emr, BW-Ma1, DK-Fou, US-Cop]"
    read = ingest_catalog(write_catalog(shared, tmp_path_factory.mktemp("few"), sites))
    return {
        site: {"time": tower.time, **tower.values}
        | {f"{name}_measured": flags for name, flags in tower.measured.items()}
        for site, tower in read.towers.items()
    }


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.usefixtures("brief_lstm")
def test_a_real_sites_fluxes_never_touch_its_predictions(tmp_path, towers, name):
    three = {site: towers[site] for site in ("BW-Ma1", "DK-Fou", "US-Cop")}
    assert_out_of_sample(tmp_path, name, three, "US-Cop", "DK-Fou")


@pytest.mark.parametrize("forcing", ["all", "measured"])
def test_a_linear_model_equals_a_refit_for_each_real_site(tmp_path, towers, forcing):
    assert_equals_a_refit(tmp_path, towers, forcing)


def test_skill_and_physical_sense(shared, tmp_path):
    roles = f"benchmarks: []\nbest: []\nempirical: {[*RIVALS, 'GBM', 'LSTM']}\n"
    catalog = write_catalog(shared, tmp_path, roles)
    lake = lsm_duck.connect(lsm_duck.build(catalog, tables=["metrics"], progress=False))
    query = "select model, flux, median(value) from metrics where metric = 'nme' group by all"
    nme = {(model, flux): value for model, flux, value in lake.sql(query).fetchall()}
    for flux in DEFAULT_FLUXES:
        assert nme["GBM", flux] < min(nme[rival, flux] for rival in RIVALS)
        assert nme["LSTM", flux] < nme["3km27", flux]
    assert nme["GBM", "Qle"] < 0.9 * min(nme[rival, "Qle"] for rival in RIVALS)

    query = "select max(greatest(abs(Qle), abs(Qh))), max(abs(NEE)) from simulations"
    [(heat, carbon)] = lake.sql(query).fetchall()
    assert heat < 1500
    assert carbon < 150
