"""The skill that the docs claim, on the 15 real towers."""

import pytest

import lsm_duck
from lsm_duck.variables import FLUXES

RIVALS = ["1lin", "3km27", "long_term729", "6km729lag", "RF"]


@pytest.fixture(scope="module")
def lake(shared, tmp_path_factory):
    towers, catalog = shared / "data/plumber2", tmp_path_factory.mktemp("skill") / "catalog.yaml"
    catalog.write_text(
        f"observations:\n  met: {towers}/Met/{{site}}_*.nc\n  flux: {towers}/Flux/{{site}}_*.nc\n"
        f"benchmarks: []\nbest: []\nempirical: {[*RIVALS, 'GBM', 'LSTM']}\n"
    )
    return lsm_duck.connect(lsm_duck.build(catalog, tables=["metrics"], progress=False))


def test_skill_and_physical_sense(lake):
    query = "select model, flux, median(value) from metrics where metric = 'nme' group by all"
    nme = {(model, flux): value for model, flux, value in lake.sql(query).fetchall()}
    for flux in FLUXES:
        assert nme["GBM", flux] < min(nme[rival, flux] for rival in RIVALS)
        assert nme["LSTM", flux] < nme["3km27", flux]
    assert nme["GBM", "Qle"] < 0.9 * min(nme[rival, "Qle"] for rival in RIVALS)

    query = "select max(greatest(abs(Qle), abs(Qh))), max(abs(NEE)) from simulations"
    [(heat, carbon)] = lake.sql(query).fetchall()
    assert heat < 1500
    assert carbon < 150
