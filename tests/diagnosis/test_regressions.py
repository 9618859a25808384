from types import SimpleNamespace

import numpy as np
import polars as pl

from lsm_duck.diagnosis.estimates import figures, pooled_ratio
from lsm_duck.diagnosis.phrases import estimated
from lsm_duck.diagnosis.regressions import broken_sites, surely_rose
from lsm_duck.metrics.verdicts import Estimate

ANALYSIS = SimpleNamespace(resamples=1000, seed=0)


def test_sites_are_broken_only_if_others_do_not_win_it_back():
    def broken(**changes):
        sites = []
        for name, change in changes.items():
            excess = Estimate(change, change - 0.1, change + 0.1, "weeks", 50)
            figures = SimpleNamespace(excess=excess, reference_absolute_error=10)
            sites.append(SimpleNamespace(name=name, figures=figures))
        return broken_sites(sites, {name: np.array([c]) for name, c in changes.items()}, 1)

    assert broken(a=2, b=8, c=0.5, d=-3) == ["b", "a"]
    assert broken(a=2, b=8, c=-4, d=-3) == []


def test_an_end_that_rounds_to_zero_keeps_its_sign():
    assert estimated(Estimate(-0.002, -0.003, -0.0003), 3, "+") == "-0.002 (-0.003 to -0.000)"


def test_three_fluxes_need_a_wider_margin():
    """With 9 degrees of freedom, t is 2.262 for one test and 2.933 for three: 1.297 times."""
    assert surely_rose(Estimate(1.28, 0.28, 2.28, "sites", 10), 1)
    assert not surely_rose(Estimate(1.28, 0.28, 2.28, "sites", 10), 3)
    assert surely_rose(Estimate(1.31, 0.31, 2.31, "sites", 10), 3)
    assert not surely_rose(Estimate(5.0), 1)


def test_an_equal_model_seldom_fails_in_any_of_three_fluxes():
    changes = np.random.default_rng(0).normal(size=(600, 3, 10))
    failures = [
        any(surely_rose(pooled_ratio(flux, np.ones(10), "sites", ANALYSIS), 3) for flux in trial)
        for trial in changes
    ]
    assert 0.005 < np.mean(failures) < 0.045


def test_a_loss_ratio_over_two_weeks_stays_a_percentage():
    same = dict.fromkeys(("n", "judged", "error", "rival_error", "absolute", "rival_absolute"), 100)
    weeks = {"site": "A", "week": [0, 1], "losses": [10, 80], "rival_losses": 0, "departure": 0}
    ratio = figures(pl.DataFrame(weeks | same), 200, ANALYSIS, False).loss_ratio
    assert (ratio.low, ratio.value, ratio.high) == (0, 45, 100)
