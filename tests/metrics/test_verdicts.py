"""The rule that joins iNMV and the share won, and its words."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsm_duck.metrics.verdicts import (
    Estimate,
    Term,
    heavy_terms,
    heavy_words,
    verdict,
    verdict_words,
    won,
)

NAN = float("nan")
DIFFERENCES = [(-1, -2, -0.1), (-1, -2, 0), (0, -1, 1), (1, -1, 2), (1, 0.1, 2)]
SHARES = [(70, 51, 90), (70, 50, 90), (50, 40, 60), (30, 10, 55), (30, 10, 49)]
# From surely better to surely worse: by iNMV downwards, and by the share won across.
RULE = """
    beats  beats    beats    mixed    mixed
    beats  unclear  unclear  unclear  mixed
    beats  unclear  unclear  unclear  loses
    mixed  unclear  unclear  unclear  loses
    mixed  mixed    loses    loses    loses
"""


def terms_of(values):
    return [Term(f"S{index // 2}", ("mbe", "corr")[index % 2], v) for index, v in enumerate(values)]


def test_every_case_of_the_rule():
    found = [verdict(Estimate(*d), Estimate(*share)) for d in DIFFERENCES for share in SHARES]
    assert found == RULE.split()


@pytest.mark.parametrize("end", [None, NAN])
def test_without_an_interval_nothing_is_sure(end):
    difference, share = Estimate(-3, end, end), Estimate(100, end, end)
    assert verdict(difference, share) == "unclear"
    assert verdict_words("a", "b", "unclear", difference, share) == (
        "a cannot be told from b: it is better in 100 % of sites and metrics, "
        "and its iNMV is lower by 3.00."
    )


@settings(derandomize=True, max_examples=100)
@given(*[st.lists(st.integers(-50, 50), min_size=3, max_size=3).map(sorted)] * 2)
def test_swapping_the_models_swaps_the_verdict(difference, lead):
    def judge(sign):
        (low, value, high), (few, share, many) = (x[::sign] for x in (difference, lead))
        return verdict(
            Estimate(sign * value, sign * low, sign * high),
            Estimate(50 + sign * share, 50 + sign * few, 50 + sign * many),
        )

    assert judge(-1) == {"beats": "loses", "loses": "beats"}.get(judge(1), judge(1))


def test_a_tie_is_a_half():
    terms = pl.DataFrame({"own": [0.2, 1.0, 50.0], "rival": [0.3, 1.0, 0.0]})
    assert terms.select(won(pl.col("own"), pl.col("rival"))).to_series().to_list() == [100, 50, 0]


def test_the_words_say_where_the_two_disagree():
    assert verdict_words("a", "b", "mixed", Estimate(0.44, -0.1, 1.2), Estimate(64, 55, 73)) == (
        "a has mixed results against b: it is better in 64 % (55 to 73) of sites and metrics, "
        "but its iNMV is higher by 0.44 (-0.10 to 1.20)."
    )
    assert verdict_words("a", "b", "beats", Estimate(-0.4, -0.7, -0.1), None) == (
        "a beats b: its iNMV is lower by 0.40 (0.10 to 0.70)."
    )


def test_a_few_terms_that_carry_the_mean_are_named():
    terms = terms_of([0.5] * 38 + [11, 50])
    assert heavy_words(heavy_terms(terms), terms) == (
        "Without 2 of its 40 terms, iNMV would be 0.50, not 2.00. "
        "They are 50.0 for correlation at S19, 11.0 for bias at S19."
    )
    assert heavy_terms(terms_of([0.5] * 19 + [-30])) == [Term("S9", "corr", -30)]


@pytest.mark.parametrize("values", [[], [9], [3] * 50, range(100), [-0.1, 0.1] * 50 + [0.9]])
def test_an_even_spread_has_no_heavy_terms(values):
    assert heavy_terms(terms_of(values)) == []


def test_a_lean_names_the_farthest_terms_its_way():
    terms = terms_of(range(40))
    assert [each.term for each in heavy_terms(terms, 0.3)] == [39, 38]
    assert [each.term for each in heavy_terms(terms, -0.3)] == [0, 1]
