"""Three real land models at 15 towers, in six fluxes, against values from NumPy on their files.

The runs are rough set-ups, and say nothing of the skill of CABLE, Noah-MP or ecLand.
"""

import json

import pytest
import yaml

import lsm_duck
from tests.support.report import packed_content

FLUXES = ["Qle", "Qh", "NEE", "GPP", "Rnet", "Qg"]
MODELS = {
    "CABLE": "cable/main/{site}_*_out.nc",
    "NoahMP": "noahmp/{site}/*.LDASOUT_DOMAIN1",
    "dynamic": "wild/noahmp-dynamic/{site}/*.LDASOUT_DOMAIN1",
    "ecLand": "ecland/{site}/o_*.nc",
}
# At DK-Fou: mbe and nme.
EXPECTED = {
    "CABLE": {
        "Qle": (33.681, 3.2979), "Qh": (-12.699, 0.7581), "NEE": (-1.118, 0.6239),
        "GPP": (0.793, 0.5405), "Rnet": (-14.741, 0.2978), "Qg": (5.904, 3.0254),
    },
    "NoahMP": {
        "Qle": (25.913, 2.4136), "Qh": (-7.174, 0.6565),
        "Rnet": (-18.092, 0.2829), "Qg": (4.829, 2.4865),
    },
    "dynamic": {"NEE": (-2.976, 1.0006)},
    "ecLand": {
        "Qle": (31.198, 2.9244), "Qh": (-12.832, 0.8468), "NEE": (-1.205, 0.6436),
        "GPP": (0.027, 0.4890), "Rnet": (-18.836, 0.3012),
    },
}  # fmt: skip


@pytest.fixture(scope="module")
def lake(shared, tmp_path_factory, in_process):
    folder = tmp_path_factory.mktemp("real")
    (folder / "data").symlink_to(shared / "data")
    catalog = {
        "observations": {
            "met": "data/plumber2/Met/{site}_*_Met.nc",
            "flux": "data/plumber2/Flux/{site}_*_Flux.nc",
        },
        "models": {model: f"data/{path}" for model, path in MODELS.items()},
        # Those that are quick to train.
        "benchmarks": ["1lin", "3km27"],
        "best": ["ST_lin", "3km27"],
        "analysis": {"fluxes": FLUXES, "resamples": 50},
    }
    (folder / "data_catalog.yaml").write_text(yaml.safe_dump(catalog))
    return lsm_duck.build(folder / "data_catalog.yaml", progress=False)


def rows(lake, query):
    return lsm_duck.connect(lake).sql(query).fetchall()


@pytest.mark.parametrize(("model", "flux"), [(m, f) for m in EXPECTED for f in EXPECTED[m]])
def test_the_bias_and_error_at_one_tower(lake, model, flux):
    [(mbe, n), (nme, _)] = rows(
        lake,
        f"select value, n from metrics where model = '{model}' and flux = '{flux}' "
        "and site = 'DK-Fou' and filter = 'none' and metric in ('mbe', 'nme') order by metric",
    )
    assert (round(mbe, 3), round(nme, 4)) == EXPECTED[model][flux]
    assert n == (17_518 if model == "ecLand" else 17_520)


@pytest.mark.parametrize(
    "table",
    ["errors", "loss_cells", "fingerprints", "scores", "controls", "ranks", "head_to_head"],
)
def test_each_model_is_analysed_in_the_fluxes_that_it_has(lake, table):
    """In particular, not in ecLand's Qg, which is not what the towers measure."""
    found = rows(lake, f"select distinct model, flux from {table}")
    for model in ("CABLE", "NoahMP", "ecLand"):
        assert {flux for owner, flux in found if owner == model} == {*EXPECTED[model]}


def test_the_report_has_every_flux(lake, tmp_path):
    page = lsm_duck.report(lake=lake, output=tmp_path / "report.html")
    assert [*json.loads(packed_content(page))["about"]["fluxes"]] == FLUXES
