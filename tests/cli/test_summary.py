"""A run of part of the record is never taken for a run of all of it."""

import pytest

import lsm_duck
from lsm_duck.cli.summary import summarise
from lsm_duck.lake.reader import Lake
from tests.support.experiment import Experiment

DAYS, SHORT_DAYS, SITES = 60, 9, 3
FILTERS = {"celsius": "tair > 30", "gale": "Wind > 500 -- in m/s", "warm": "Tair > 285"}


def cut(series, days):
    return {name: values[: 48 * days] for name, values in series.items()}


@pytest.fixture(scope="module")
def partial(tmp_path_factory, in_process):
    """`other` has the first days of one site."""
    experiment = Experiment(tmp_path_factory.mktemp("partial"), sites=SITES, days=DAYS)
    site = experiment.sites[0]
    experiment.runs["other"] = {site: cut(experiment.runs["other"][site], SHORT_DAYS)}
    experiment.weather[site]["Tair"][100] = float("nan")
    experiment.catalog["filters"] = FILTERS
    experiment.write().build("scores")
    return experiment


def rows_of(lake, flux):
    """The lines of one flux's part of the summary, with single spaces."""
    [part] = [part for part in summarise(Lake(lake)).split("\n\n") if part.startswith(f"{flux} (")]
    return [" ".join(line.split()) for line in part.splitlines()]


def test_a_short_run_stands_beside_the_benchmarks_on_its_own_timesteps(partial, tmp_path):
    alone = Experiment(tmp_path, sites=SITES, days=DAYS)
    site = alone.sites[0]
    alone.sites = [site]
    for series in (alone.weather, alone.observed, *alone.runs.values()):
        series.update({site: cut(series[site], SHORT_DAYS)})
    alone.write().build("scores")
    query = "select model, inmv from scores where flux = 'Qh' and filter = 'none'"
    short, whole = dict(alone.rows(query)), dict(partial.rows(query))
    benchmarks = partial.catalog["benchmarks"]
    on_its_own = ", ".join(f"{b} {short[b]:.2f}" for b in sorted(benchmarks, key=short.get))
    assert rows_of(partial.lake, "Qh")[1:] == [
        "model iNMV sites coverage",
        f"1 lsm {whole['lsm']:.2f} 3 100 %",
        *(f"({name}) {whole[name]:.2f} 3 100 %" for name in sorted(benchmarks, key=whole.get)),
        "Not ranked, since they have other sites or timesteps:",
        f"other {short['other']:.2f} 1 5 %",
        f"(on its timesteps: {on_its_own})",
    ]
    theirs = "select benchmark, inmv from benchmark_scores where (model, flux) = ('other', 'Qh')"
    assert dict(partial.rows(theirs)) == pytest.approx({name: short[name] for name in benchmarks})
    assert short["fair"] != pytest.approx(whole["fair"], abs=0.01)


def test_coverage_stands_beside_each_score_and_verdict(partial, tmp_path):
    partial.build("scores", "head_to_head")
    expected = {"lsm": 100, "other": 100 * SHORT_DAYS / (SITES * DAYS)}
    for table in ("scores", "benchmark_scores", "head_to_head"):
        shares = f"select distinct model, coverage_pct from {table} where model in ('lsm', 'other')"
        assert sorted(partial.rows(shares)) == list(expected.items())
    bundle = lsm_duck.export(tmp_path, partial.lake, sites=partial.sites[:1])
    at_site = "select distinct coverage_pct from scores where model = 'other'"
    assert lsm_duck.connect(bundle).sql(at_site).fetchall() == [(100 * SHORT_DAYS / DAYS,)]


def test_a_filter_that_keeps_everything_or_nothing_is_told_its_units(partial):
    query = "select message from findings where severity = 'warning' and message like '%filter%'"
    everything, nothing = sorted(message for (message,) in partial.rows(query))
    assert everything.startswith(
        "The filter `celsius` keeps every timestep. Tair is in K, and runs"
    )
    assert nothing.startswith("The filter `gale` keeps no timestep. Wind is in m/s, and runs")
