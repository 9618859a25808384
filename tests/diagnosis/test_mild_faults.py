"""A mild scaling, planted in models whose own errors are as uneven as real ones."""

import numpy as np
import pytest

import lsm_duck
from lsm_duck.analysis.conditions.sample import SIZE, Sample
from lsm_duck.analysis.conditions.search import find_conditions
from lsm_duck.core.variables import DEFAULT_FLUXES, DERIVED, PAPER_LIMITS
from tests.support.planted_conditions import meets, overlap, random_region

BEST = ("km729", "forest", "boosted")


@pytest.fixture(scope="module")
def sql(shared, tmp_path_factory, in_process):
    catalog, lake = shared / "reference/data_catalog.yaml", tmp_path_factory.mktemp("mild")
    return lsm_duck.connect(lsm_duck.build(catalog, lake, ["simulations"], progress=False)).sql


# The rival is an empirical model. The bucket is a toy with large faults of its own.
@pytest.mark.parametrize(("model", "factor"), [("rival", 1.5), ("bucket", 2.5)])
def test_a_scaling_is_found_in_20_of_30_tries(sql, model, factor):
    towers = sql("from observations order by site, time").pl()
    query = "from simulations where model = '{}' order by site, time"
    runs = [sql(query.format(each)).pl() for each in (model, *BEST)]
    whole = np.isfinite(towers.select(DEFAULT_FLUXES).to_numpy()).all(axis=1)
    rows = whole & (np.random.default_rng(0).random(len(towers)) < SIZE / whole.sum())
    weather = {name: towers[name].to_numpy()[rows] for name in towers.columns}
    sites, weather["site"] = np.unique(weather["site"], return_inverse=True)

    def is_found(seed):
        flux = DEFAULT_FLUXES[seed % 3]
        inside = random_region(weather, np.full(rows.sum(), True), np.random.default_rng(seed))
        fluxes = np.array([each[flux].to_numpy()[rows] for each in (towers, *runs)])
        fluxes[1, inside] *= factor
        sample = Sample.of(weather | {"fluxes": fluxes}, sites, [*PAPER_LIMITS, *DERIVED])
        return any(overlap(meets(weather, c), inside) >= 0.7 for c in find_conditions(sample, 3))

    assert sum(map(is_found, range(30))) >= 20
