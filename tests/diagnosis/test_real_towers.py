"""Ten real towers, with stand-in models that are the observations plus noise."""

from types import SimpleNamespace

import netCDF4
import numpy as np
import pytest
import yaml

import lsm_duck
from lsm_duck.core.variables import DEFAULT_FLUXES, UNITS
from tests.support.planted_conditions import FAULTS, overlap, random_region, with_fault

BEST = ["best0", "best1", "best2"]
EQUALS = [f"equal{seed}" for seed in range(10)]
# Each has its own fault in each flux.
FAULTY = [f"faulty{seed}" for seed in range(4)]
# These have a fault in Qle that the weather of the moment does not show.
HIDDEN = {
    "dry_spell": lambda towers: towers["days_since_rain"] > 15,
    "afternoon": lambda towers: (towers["hour"] > 13) & (towers["hour"] <= 17),
    "wet_store": lambda towers: towers["store"] > 0.8,
}


def write_model(folder, towers, fluxes):
    folder.mkdir()
    for site in np.unique(towers["site"]):
        rows = towers["site"] == site
        with netCDF4.Dataset(folder / f"{site}.nc", "w") as nc:
            nc.createDimension("time", rows.sum())
            axis = nc.createVariable("time", "f8", ("time",))
            axis.units = "seconds since 1970-01-01 00:00:00"
            axis[:] = towers["time"][rows].astype("M8[s]").astype(float)
            for flux, values in fluxes.items():
                variable = nc.createVariable(flux, "f4", ("time",))
                variable.units, variable[:] = UNITS.get(flux, "1"), values[rows]


@pytest.fixture(scope="module")
def case(shared, tmp_path_factory, in_process):
    folder = tmp_path_factory.mktemp("towers")
    path, reference = folder / "data_catalog.yaml", shared / "reference"
    observations = yaml.safe_load((reference / path.name).read_text())["observations"]
    observations |= {kind: str(reference / observations[kind]) for kind in ("met", "flux")}
    path.write_text(yaml.safe_dump({"observations": observations, "benchmarks": [], "best": []}))
    lake = lsm_duck.build(path, tables=["observations"], progress=False)
    rows = lsm_duck.connect(lake).sql("from observations order by site, time").pl()
    towers = {name: rows[name].to_numpy() for name in rows.columns}
    towers["site"] = towers["site"].astype(str)

    generator = np.random.default_rng(0)
    size = {flux: 0.2 * np.nanstd(towers[flux]) for flux in DEFAULT_FLUXES}
    noise = dict.fromkeys(BEST + EQUALS, 1) | {"rough": 3}
    runs = {
        model: {
            f: towers[f] + times * size[f] * generator.normal(size=len(rows))
            for f in DEFAULT_FLUXES
        }
        for model, times in noise.items()
    }
    # With a bias too, the benchmarks lie well apart on every metric.
    runs["rough"] = {flux: values + size[flux] for flux, values in runs["rough"].items()}
    planted = {}
    for seed, model in enumerate(FAULTY):
        runs[model] = {}
        for place, flux in enumerate(DEFAULT_FLUXES):
            inside = planted[model, flux] = random_region(
                towers, ~np.isnan(towers[flux]), generator
            )
            kind = FAULTS[(seed + place) % len(FAULTS)]
            runs[model][flux] = with_fault(
                runs["equal0"][flux], inside, kind, size[flux], generator
            )
    towers["store"] = np.sin(np.arange(len(rows)) / 500) ** 4
    for model, where in HIDDEN.items():
        inside = planted[model, "Qle"] = where(towers) & ~np.isnan(towers["Qle"])
        faulty = with_fault(runs["equal0"]["Qle"], inside, "bias", size["Qle"], generator)
        runs[model] = {"Qle": faulty, "store": towers["store"]}
    for model, fluxes in runs.items():
        write_model(folder / model, towers, fluxes)
    # The stand-ins share a year in which one tower's fluxes are a step early.
    catalog = {
        "observations": observations,
        "models": {model: {"path": model + "/{site}.nc", "confirm": ["phase"]} for model in runs},
        "benchmarks": ["rough", "best0"],
        "best": BEST,
        "analysis": {"thresholds": [95]},
    }
    catalog["models"]["wet_store"]["states"] = {"store": "store"}
    path.write_text(yaml.safe_dump(catalog))
    lsm_duck.build(path, tables=["scores", "controls"], progress=False)
    return SimpleNamespace(
        lake=lake, towers=towers, planted=planted, sql=lsm_duck.connect(lake).sql
    )


def found(case, model, flux, conditions):
    if not conditions:
        return False
    query = f"select ({conditions[0].predicate}) and {flux} is not null from observations"
    query += " left join (from states where model = 'wet_store') using (site, time)"
    meets = case.sql(f"{query} order by site, time").pl().to_series().fill_null(False)
    return overlap(meets.to_numpy(), case.planted[model, flux]) >= 0.7


def test_explain_names_a_planted_fault_first(case):
    hits = [
        found(case, model, flux, result.conditions)
        for model in FAULTY
        for flux, result in lsm_duck.explain(model, case.lake).fluxes.items()
    ]
    assert len(hits) == 12 and sum(hits) >= 11


def test_compare_finds_a_planted_fault_and_calls_it_a_regression(case):
    hits = [
        found(case, model, flux, result.worse) and bool(result.regressions) and not result.better
        for model in FAULTY
        for flux, result in lsm_duck.compare("equal0", model, case.lake).fluxes.items()
    ]
    assert len(hits) == 12 and sum(hits) >= 11


@pytest.mark.parametrize("model", HIDDEN)
def test_a_fault_in_a_derived_driver_or_a_state_is_found(case, model):
    assert found(case, model, "Qle", lsm_duck.explain(model, case.lake).fluxes["Qle"].conditions)


def test_in_a_comparison_a_state_is_the_baseline_s(case):
    mended = lsm_duck.compare("wet_store", "equal0", case.lake, flux="Qle", by="store")
    (condition,) = mended.fluxes["Qle"].better
    state = condition.means[0]
    assert found(case, "wet_store", "Qle", [condition]) and state.inside > 0.8 > state.outside
    assert mended.fluxes["Qle"].groups[0].figures.departure == 0
    with pytest.raises(lsm_duck.UserError, match="--where cannot be used"):
        lsm_duck.compare("equal0", "wet_store", case.lake, flux="Qle", where="store > 0.5")


def test_mending_a_fault_is_a_gain(case):
    result = lsm_duck.compare("faulty0", "equal0", case.lake, flux="Qle")
    assert found(case, "faulty0", "Qle", result.fluxes["Qle"].better)
    assert not result.regression and not result.fluxes["Qle"].worse


def test_a_model_as_good_as_the_best_has_no_condition(case):
    results = [lsm_duck.explain(model, case.lake).fluxes.values() for model in EQUALS]
    assert sum(not any(flux.conditions for flux in result) for result in results) >= 9
    for flux in (flux for result in results for flux in result):
        assert flux.overall.loss_ratio.value == pytest.approx(25, abs=0.5)
        assert abs(flux.overall.excess.value) < 0.01 * flux.overall.absolute_error


def test_such_a_model_gains_from_a_filter_but_not_on_held_out_weeks(case):
    gains = case.sql(
        """
        select whole.inmv - filtered.inmv, whole.inmv - controls.inmv
        from controls
        join scores as filtered using (model, flux, filter)
        join scores as whole using (model, flux)
        where control = 'held_out' and whole.filter = 'none' and model like 'equal%'
        """
    ).fetchall()
    apparent, held_out = np.array(gains).T
    assert len(gains) == 30
    # The benchmarks lie 1 apart.
    assert apparent.min() > 0 and np.abs(held_out).max() < 0.02
    assert abs(held_out.mean()) < apparent.mean() / 4


def test_a_model_that_is_worse_everywhere_is_told_so(case):
    result = lsm_duck.explain("rough", case.lake)
    assert [flux.verdict for flux in result.fluxes.values()] == ["worse everywhere"] * 3


def test_a_model_compared_with_itself_shows_no_change(case):
    result = lsm_duck.compare("faulty1", "faulty1", case.lake)
    assert not result.regression and str(result).count("No change.") == 3
    for flux in result.fluxes.values():
        assert not flux.worse and not flux.better
        for each in (flux.inmv, *flux.metrics):
            assert (each.change.value, each.change.low, each.change.high) == (0, 0, 0)
