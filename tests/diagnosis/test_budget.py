"""The error budget and the daily peak, against their definitions."""

import duckdb
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsm_duck.analysis.budget import Days, energy_parts, peak_hours, time_scales
from lsm_duck.diagnosis.budget_words import budget_sentences

DEFINITION = """
with means as (
    select *, avg(e) over () as a, avg(e) over (partition by year(time), month(time)) as b,
        avg(e) over (partition by time::date) as c
    from errors
), cycles as (
    select *, avg(e - c) over (partition by year(time), month(time), time::time) as h from means
)
select avg(a ** 2), avg((b - a) ** 2), avg((c - b) ** 2), avg(h ** 2), avg(e ** 2) from cycles
"""


def times(days, minutes=30, start="2003-12-20"):
    return np.datetime64(start, "ms") + np.arange(0, days * 1440, minutes).astype("m8[m]")


@given(
    st.integers(1, 400),
    st.sampled_from([30, 60, 1440]),
    st.sampled_from(["1969-11-05T13:00", "2003-12-20"]),
    st.floats(0, 0.9),
)
@settings(derandomize=True, deadline=None, max_examples=20)
def test_the_parts_are_as_defined_and_add_up(days, minutes, start, gaps):
    generator, time = np.random.default_rng(days), times(days, minutes, start)
    counted = (generator.random(len(time)) >= gaps) | (time == time[0])
    error = generator.normal(size=len(time)).cumsum() / 10 + generator.normal(size=len(time))
    errors = pl.DataFrame({"time": time, "e": error}).filter(counted)  # noqa: F841
    *expected, mse = duckdb.sql(DEFINITION).fetchall()[0]
    (parts,) = time_scales(Days(time, 60 * minutes), counted, (error * counted)[None])
    assert parts[:4] == pytest.approx(expected) and parts.sum() == pytest.approx(mse)


def test_each_kind_of_error_lands_in_its_own_part():
    time = times(60, start="2003-06-01")
    step = np.arange(len(time))
    errors = [np.full(len(time), 3.0), 1 - 2.0 * (step // 1440), (-1.0) ** (step // 48)]
    errors += [(-1.0) ** step, (-1.0) ** (step + step // 48)]
    parts = time_scales(Days(time, 1800), step >= 0, np.array(errors))
    assert parts == pytest.approx(np.diag([9, 1, 1, 1, 1]))


def test_errors_that_cancel_are_partition_and_those_that_agree_are_available_energy():
    latent, sensible = np.array([[3.0], [3.0], [3.0]]), np.array([[-3.0], [3.0], [1.0]])
    assert energy_parts(latent, sensible).tolist() == [[0, 18], [18, 0], [8, 2]]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_peak_is_timed_at_the_middle_of_its_step(sign):
    time = times(3)
    middle = np.arange(len(time)) / 2 + 0.25
    series = sign * np.cos((middle - np.array([[12.5], [13.2]])) * np.pi / 12)
    days, always = Days(time, 1800), middle > 0
    assert peak_hours(days, always, series) == pytest.approx([12.5, 13.2])
    assert peak_hours(days, np.arange(len(time)) % 2 == 1, series) == pytest.approx([12.5, 13.2])
    late = Days(time[7:], 1800)
    assert peak_hours(late, always[7:], series[:, 7:]) == pytest.approx([12.5, 13.2])
    assert peak_hours(days, middle % 24 > 6, series) is None
    assert peak_hours(days, ~always, series) is None
    assert peak_hours(Days(time[::48], 86400), always[::48], series[:, ::48]) is None


@pytest.mark.parametrize("level", [0, 20.1])
def test_a_constant_flux_has_no_peak(level):
    time = times(3)
    cycle = np.cos(np.arange(len(time)) * np.pi / 24)
    series = np.array([cycle, np.full(len(time), level)])
    assert peak_hours(Days(time, 1800), cycle < 2, series) is None
    assert peak_hours(Days(time, 1800), cycle < 2, series[::-1]) is None


def test_sentences_weight_sites_by_their_timesteps():
    """Pooled, the excess is 1 in the bias and 3 in the daily cycle, over the best models' 4."""
    budget = pl.DataFrame(
        [("A", "bias", 1, 6, 2), ("B", "bias", 3, 2, 2), ("A", "diurnal", 4, 5, 2)],
        ["site", "component", "n", "mse", "best_mse"],
        orient="row",
    ).with_columns(flux=pl.lit("Qh"))
    peaks = pl.DataFrame({"flux": "Qh", "lag_minutes": [-50.0, -30.0, -20.0, 5.0]})
    assert budget_sentences("Qh", budget, peaks) == [
        "For Qh, the mean squared error is 2.00 times the best models'.",
        "Of the excess, 75 % lies in the shape of the daily cycle and 25 % in a steady bias at "
        "each site.",
        "Qh peaks early at 3 of 4 sites, typically by 25 minutes.",
    ]
    assert len(budget_sentences("Qh", budget, peaks[2:])) == 2
    ahead = budget.with_columns(best_mse=pl.Series([9, 9, 2]))
    assert budget_sentences("Qh", ahead, peaks)[1].endswith("only in the shape of the daily cycle.")
