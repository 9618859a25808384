"""Mild faults, and none, at ten real towers whose stand-in models have errors as uneven as real."""

import numpy as np
import pytest

import lsm_duck
from lsm_duck.analysis.conditions.sample import SIZE, Sample
from lsm_duck.analysis.conditions.search import find_conditions
from lsm_duck.core.variables import DEFAULT_FLUXES, DERIVED, PAPER_LIMITS
from tests.support.planted_conditions import meets, overlap, random_region

RIVALS = ("km729", "forest", "boosted")


@pytest.fixture(scope="module")
def towers(shared, tmp_path_factory, in_process):
    """A sample of the observations, with each model's fluxes under (model, flux)."""
    catalog, folder = shared / "reference/data_catalog.yaml", tmp_path_factory.mktemp("mild")
    sql = lsm_duck.connect(lsm_duck.build(catalog, folder, ["simulations"], progress=False)).sql
    observed = sql("from observations order by site, time").pl()
    whole = np.isfinite(observed.select(DEFAULT_FLUXES).to_numpy()).all(axis=1)
    rows = whole & (np.random.default_rng(0).random(len(observed)) < SIZE / whole.sum())
    columns = {name: observed[name].to_numpy()[rows] for name in observed.columns}
    columns["site"] = np.unique(columns["site"], return_inverse=True)[1]
    for model in ("bucket", "rival", *RIVALS):
        run = sql(f"from simulations where model = '{model}' order by site, time").pl()
        columns |= {(model, flux): run[flux].to_numpy()[rows] for flux in DEFAULT_FLUXES}
    return columns


def search(towers, fluxes):
    columns = towers | {"fluxes": np.array(fluxes)}
    return find_conditions(Sample.of(columns, list("ABCDEFGHIJ"), [*PAPER_LIMITS, *DERIVED]), 3)


# The toy bucket has large faults of its own. The rival is an empirical model.
@pytest.mark.parametrize(("model", "factor"), [("bucket", 2.5), ("rival", 1.5)])
def test_a_mild_scaling_is_found_in_20_of_30_tries(towers, model, factor):
    def is_found(seed):
        flux, everywhere = DEFAULT_FLUXES[seed % 3], np.full(len(towers["site"]), True)
        inside = random_region(towers, everywhere, np.random.default_rng(seed))
        faulty = towers[model, flux] * np.where(inside, factor, 1)
        found = search(towers, [towers[flux], faulty, *(towers[each, flux] for each in RIVALS)])
        return any(overlap(meets(towers, each), inside) >= 0.7 for each in found)

    assert sum(map(is_found, range(30))) >= 20


def test_site_biases_are_no_condition_in_a_model_that_is_worse_everywhere(towers):
    def has_condition(seed):
        generator, observed = np.random.default_rng(seed), towers[DEFAULT_FLUXES[seed % 3]]
        size = 0.2 * observed.std()
        own, *rivals = size * generator.normal(size=(4, len(observed)))
        biases = size * generator.normal(size=10)[towers["site"]]
        return any(search(towers, observed + np.array([0 * own, 1.5 * own + biases, *rivals])))

    assert sum(map(has_condition, range(10))) <= 1
