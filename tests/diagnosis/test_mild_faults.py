"""A mild scaling, planted in an empirical model whose errors are as uneven as real ones."""

import numpy as np

import lsm_duck
from lsm_duck.analysis.conditions.sample import SIZE, Sample
from lsm_duck.analysis.conditions.search import find_conditions
from lsm_duck.core.variables import DEFAULT_FLUXES, DERIVED, PAPER_LIMITS
from tests.support.planted_conditions import meets, overlap, random_region

MODELS = ("rival", "km729", "forest", "boosted")


def test_half_as_much_again_is_found_in_20_of_30_tries(shared, tmp_path, in_process):
    catalog = shared / "reference/data_catalog.yaml"
    sql = lsm_duck.connect(lsm_duck.build(catalog, tmp_path, ["simulations"], progress=False)).sql
    towers = sql("from observations order by site, time").pl()
    runs = [sql(f"from simulations where model = '{m}' order by site, time").pl() for m in MODELS]
    whole = np.isfinite(towers.select(DEFAULT_FLUXES).to_numpy()).all(axis=1)
    rows = whole & (np.random.default_rng(0).random(len(towers)) < SIZE / whole.sum())
    weather = {name: towers[name].to_numpy()[rows] for name in towers.columns}
    sites, weather["site"] = np.unique(weather["site"], return_inverse=True)

    def is_found(seed):
        flux = DEFAULT_FLUXES[seed % 3]
        inside = random_region(weather, np.full(rows.sum(), True), np.random.default_rng(seed))
        fluxes = np.array([each[flux].to_numpy()[rows] for each in (towers, *runs)])
        fluxes[1, inside] *= 1.5
        sample = Sample.of(weather | {"fluxes": fluxes}, sites, [*PAPER_LIMITS, *DERIVED])
        return any(overlap(meets(weather, c), inside) >= 0.7 for c in find_conditions(sample, 3))

    assert sum(map(is_found, range(30))) >= 20
