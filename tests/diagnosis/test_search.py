"""The search, on synthetic weather and errors."""

from itertools import product

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsm_duck.analysis.conditions.bounds import Bound, Thresholds
from lsm_duck.analysis.conditions.sample import Sample
from lsm_duck.analysis.conditions.search import find_conditions
from tests.support.planted_conditions import meets, overlap

SITES, WEEKS, WEEK = 8, 20, 168
STEPS = SITES * WEEKS * WEEK
SITE = np.arange(STEPS) // (WEEKS * WEEK)


def make_case(seed):
    """The weather, and a function for errors that grow with the sun."""
    generator = np.random.default_rng(seed)
    sun = -np.cos(2 * np.pi * np.arange(STEPS) / 24)
    weather = {
        "SWdown": 1000 * sun.clip(0) * generator.uniform(0.3, 1, STEPS),
        "Tair": 288 + 5 * sun + generator.normal(0, 7, STEPS),
        "Wind": generator.gamma(3, 1, STEPS),
        "Precip": generator.exponential(3e-4, STEPS) * (generator.random(STEPS) < 0.1),
        "LAI": 0.5 * SITE + generator.uniform(0, 0.4, STEPS),
    }
    weather = {name: values.astype("f4") for name, values in weather.items()}
    return weather, lambda: (8 + 0.04 * weather["SWdown"]) * generator.normal(size=STEPS)


def search(weather, own, noise):
    """`own` is the model's error. The tower follows the sun."""
    light = weather.get("SWdown", np.zeros(STEPS))
    columns = weather | {
        "site": SITE,
        "time": (np.arange(STEPS) % (WEEKS * WEEK)).astype("M8[h]"),
        "SWdown": light,
        "fluxes": 0.3 * light + np.array([np.zeros(STEPS), own, noise(), noise(), noise()]),
    }
    return list(find_conditions(Sample.of(columns, list("ABCDEFGH"), list(weather)), searches=3))


REGIONS = {
    "corner": lambda w: (w["Tair"] > 293.15) & (w["Wind"] > 3),
    "band": lambda w: (abs(w["Tair"] - 287) < 3) & (abs(w["Wind"] - 2.5) < 0.6),
    "night": lambda w: (w["SWdown"] <= 0) & (w["Wind"] <= 1.5),
    "rain": lambda w: w["Precip"] > 0,
    "sunshine": lambda w: w["SWdown"] > 600,
    "three drivers": lambda w: (w["Tair"] > 288) & (w["Wind"] > 2.5) & (w["SWdown"] <= 300),
}


@pytest.mark.parametrize(("region", "quality"), list(product(REGIONS, (0.5, 1, 2))))
def test_a_fault_is_found_on_a_better_equal_or_worse_model(region, quality):
    weather, noise = make_case(1)
    inside = REGIONS[region](weather)
    (found,) = search(weather, quality * noise() + 60 * max(quality, 1) * inside, noise)
    assert overlap(meets(weather, found), inside) > 0.9
    assert found.confirmed_on == "sites"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("factor", "bias"), [(1, 0), (0.5, 0), (2, 0), (1, 30)])
def test_a_model_without_a_weak_spot_gets_no_condition(seed, factor, bias):
    weather, noise = make_case(seed)
    assert search(weather, factor * noise() + bias, noise) == []


def test_half_of_all_weather_that_is_a_little_worse_than_the_rest_is_no_condition():
    """The excess is 3 there and 2 elsewhere, so its concentration is 1.2."""
    weather, noise = make_case(0)
    assert search(weather, np.where(weather["Wind"] > 2.7, 4, 3) * noise(), noise) == []


def test_two_faults_come_in_order_of_size():
    weather, noise = make_case(2)
    large, small = REGIONS["corner"](weather), REGIONS["night"](weather)
    first, second = search(weather, noise() + 100 * large + 40 * small, noise)
    assert [b.words() for b in first.bounds] == ["Tair above 20 °C", "Wind above 3 m/s"]
    assert overlap(meets(weather, second), small) > 0.9


def test_a_fault_at_two_sites_is_confirmed_on_weeks_only():
    weather, noise = make_case(3)
    inside = (weather["LAI"] > 2.95) & (weather["Wind"] > 2)
    (found,) = search(weather, noise() + 80 * inside, noise)
    assert found.confirmed_on == "weeks" and overlap(meets(weather, found), inside) > 0.9


def test_one_bad_week_is_no_condition():
    weather, noise = make_case(4)
    weather["Wind"][:WEEK] += 20
    assert search(weather, noise() + 500 * (np.arange(STEPS) < WEEK), noise) == []


def test_missing_and_constant_drivers_do_no_harm():
    weather, noise = make_case(5)
    weather["LAI"][:], weather["Precip"][:], weather["Wind"][::3] = np.nan, 0, np.nan
    inside = REGIONS["corner"](weather)
    (found,) = search(weather, noise() + 80 * inside, noise)
    assert found.predicate == "Tair > 293.15 and Wind > 3"


def test_one_driver_is_enough():
    weather, noise = make_case(6)
    (found,) = search({"Wind": weather["Wind"]}, noise() + 80 * (weather["Wind"] > 5), noise)
    assert found.predicate == "Wind > 5"


@given(st.lists(st.floats(-1e9, 1e9, width=32), min_size=1), st.sampled_from(["Tair", "own"]))
@settings(derandomize=True, deadline=None)
def test_a_bin_holds_the_values_that_meet_its_bound(values, driver):
    values = np.array(values, "f4")
    thresholds = Thresholds(driver, values)
    for value, number in zip(values, thresholds.bin(values).tolist(), strict=True):
        low, high = thresholds.bound(number, number + 1).stored
        assert (low is None or value > np.float32(low)) and (
            high is None or value <= np.float32(high)
        )


@pytest.mark.parametrize("driver", ["Tair", "Qair", "Precip", "LAI", "own"])
def test_a_bound_and_its_sql_agree_on_the_thresholds_themselves(driver):
    scale = {"Tair": 300, "Qair": 0.02, "Precip": 1e-3, "LAI": 6, "own": 1e-5}[driver]
    thresholds = Thresholds(driver, np.random.default_rng(0).random(5000, "f4") * scale)
    edges = thresholds.stored
    values = np.concatenate([edges, np.nextafter(edges, np.inf), [np.nan]], dtype="f4")
    bounds = [thresholds.bound(number, number + 1) for number in range(thresholds.bins)]
    rows = duckdb.from_arrow(pa.table({driver: pa.array(values, from_pandas=True)}))
    found = rows.select(", ".join(f"({bound.sql()}) is true" for bound in bounds)).fetchall()
    assert np.array_equal(np.transpose(found), [bound.holds(values) for bound in bounds])


@pytest.mark.parametrize(
    ("bound", "words", "sql"),
    [
        (Bound("Tair", -5, None, "°C"), "Tair above -5 °C", "Tair > 268.15"),
        (Bound("Qair", None, 7.5, "g/kg"), "Qair up to 7.5 g/kg", "Qair <= 0.0075"),
        (Bound("Precip", 0.18, None, "mm/h"), "Precip above 0.18 mm/h", "Precip > 0.00005"),
        (Bound("LAI", 1, 2, ""), "LAI between 1 and 2", "LAI > 1 and LAI <= 2"),
    ],
)
def test_words_are_in_friendly_units_and_sql_in_stored_ones(bound, words, sql):
    assert (bound.words(), bound.sql()) == (words, sql)
