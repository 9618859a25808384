import subprocess
import sys

import pytest

from lsm_duck.core.empirical_models import (
    DAY,
    HAUGHTON_ENSEMBLE,
    HOUR,
    Feature,
    Regression,
    parse_name,
)
from lsm_duck.core.errors import UserError


def test_the_papers_example():
    assert parse_name("STHWdT_lR10d_lT6hM_km243") == Regression(
        (
            *map(Feature, ("SWdown", "Tair", "RH", "Wind")),
            Feature("Tair", "since_dawn"),
            Feature("Precip", "mean", 10 * DAY),
            Feature("Tair", "mean_minus_now", 6 * HOUR),
        ),
        243,
    )


def test_short_names():
    assert parse_name("1lin") == Regression((Feature("SWdown"),), None)
    assert parse_name("3km27") == parse_name("STH_km27")
    assert [len(parse_name(name).features) for name in HAUGHTON_ENSEMBLE] == [
        *(1, 2, 3, 3, 4, 7, 10, 10)
    ]
    windows = [(f.variable, f.start // DAY, f.end // DAY) for f in parse_name("6km729lag").features]
    assert windows[6:9] == [("Precip", 7, 0), ("Precip", 30, 7), ("Precip", 90, 30)]


def test_a_change_since_dawn_needs_light():
    assert parse_name("dQ_lin").required == ("Qair", "SWdown")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("CABLE", "neither _lin nor _km"),
        ("gbm", "Did you mean `GBM`"),
        ("STX_lin", "'STX' is neither"),
        ("SS_lin", "twice"),
        ("S_lT24h_lT1d_lin", "twice"),
        ("S_lT0d_lin", "empty"),
        ("S_lT3w_lin", "'lT3w' is neither"),
        ("S_km0", "from 1 to 10,000"),
        ("S_km99999", "from 1 to 10,000"),
        ("_lin", "'' is neither"),
        ("S_" + "_".join(f"lT{n}h" for n in range(1, 40)) + "_lin", "more than 32"),
    ],
)
def test_a_bad_name_is_explained(name, words):
    with pytest.raises(UserError, match=words):
        parse_name(name)


def test_planning_needs_no_numpy():
    code = "import sys, lsm_duck.empirical.experiments.designs; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
