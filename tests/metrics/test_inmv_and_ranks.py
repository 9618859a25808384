import numpy as np
import polars as pl
import pytest

from lsm_duck.metrics.inmv import inmv_terms, summarise_terms
from lsm_duck.metrics.ranks import ranks_by_group, site_ranks
from lsm_duck.metrics.resampling import (
    block_weights,
    interval,
    percentage_interval,
    resampled_ratios,
    week_weights,
)


def values(*rows):
    schema = {"model": pl.String, "site": pl.String, "metric": pl.String, "value": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row").with_columns(flux=pl.lit("Qle"))


def term(metric, own, *benchmarks, as_published=False):
    scale = values(*((f"b{i}", "A", metric, value) for i, value in enumerate(benchmarks)))
    return inmv_terms(values(("m", "A", metric, own)), scale, ["site"], 2, as_published)[
        "term"
    ].to_list()


def test_terms_by_hand():
    assert term("nme", 0.9, 0.4, 0.6) == pytest.approx([2.5])
    assert term("corr", 0.95, 0.9, 0.7) == pytest.approx([-0.25])
    assert term("mbe", -10, 2, -6) == [2]


def test_as_published_keeps_the_sign_of_the_bias_and_rounds_the_overlap():
    assert term("mbe", -10, 2, -6, as_published=True) == [-0.5]
    assert term("overlap", 84.6, 90.4, 79.6, as_published=True) == [0.5]
    assert term("overlap", 70, 90.4, 89.6, as_published=True) == []


def test_no_term_without_a_span_a_value_or_every_benchmark():
    assert term("nme", 0.9, 0.5, 0.5) == []
    assert term("mbe", 1, 3, -3) == []
    assert term("nme", None, 0.4, 0.6) == []
    assert term("nme", 0.9, 0.4, None) == []
    assert term("nme", 0.9, 0.4) == []
    assert term("rmse", 0.9, 0.4, 0.6) == []


def test_inmv_pools_the_terms_of_all_sites():
    terms = pl.DataFrame({"model": "m", "site": ["A", "A", "B"], "term": [0.0, 1.0, 8.0]})
    assert summarise_terms(terms, ["model"]).rows() == [("m", 3.0, 1.0, 2)]


def test_ranks_by_hand():
    ranks = site_ranks(
        values(
            *[("a", "A", "mbe", -1), ("b", "A", "mbe", 1), ("c", "A", "mbe", 5)],  # 2, 2, 3
            *[("a", "A", "corr", 0.5), ("b", "A", "corr", 0.9), ("c", "A", "corr", 0.7)],  # 3, 1, 2
            *[("a", "A", "rmse", 1), ("b", "A", "rmse", 3), ("c", "A", "rmse", 2)],  # 1, 3, 2
            *[("a", "B", "mbe", 1), ("b", "B", "mbe", 2)],  # Without c, so it does not count.
        )
    )
    assert ranks_by_group(ranks).select("model", "metric_group", "mean_rank").rows() == [
        ("a", "all", 2.0),
        ("a", "common", 2.5),
        ("b", "all", 2.0),
        ("b", "common", 1.5),
        ("c", "all", 7 / 3),
        ("c", "common", 2.5),
    ]


@pytest.mark.parametrize("blocks", [2, 3, 4, 5, 10, 40])
def test_intervals_cover_the_truth_about_95_times_in_100(blocks):
    means = np.random.default_rng(1).normal(size=(1000, blocks))
    draws = resampled_ratios(means, np.ones_like(means), block_weights(blocks, 1000, seed=0))
    low, high = interval(draws, blocks)
    assert 0.9 < np.mean((low < 0) & (high > 0)) < 0.98


def test_sites_that_agree_by_chance_give_wilsons_interval():
    hits, n = np.array([[2] * 5, [0] * 5]), np.array([[4] * 5] * 2)
    low, high = percentage_interval(hits, n, block_weights(5, 200, seed=0))
    assert [*low, *high] == pytest.approx([29.93, 0, 70.07, 16.11], abs=0.01)


def test_one_block_gives_no_interval():
    assert np.isnan(interval(np.ones(50), 1)).all()


def test_two_blocks_give_students_interval():
    draws = resampled_ratios(np.array([1.0, 3.0]), np.ones(2), block_weights(2, 20000, seed=0))
    assert interval(draws, 2) == pytest.approx((2 - 12.706, 2 + 12.706), abs=0.2)


def test_each_draw_takes_as_many_weeks_as_there_are():
    numbers, weights = week_weights(np.repeat([7, 8, 10], [1, 2, 1]), 0, "A", range(1, 21))
    assert numbers.tolist() == [0, 1, 1, 2]
    assert weights.sum(axis=1).tolist() == [3] * 20
    assert len(np.unique(weights, axis=0)) > 3
