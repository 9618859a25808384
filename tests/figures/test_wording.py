import polars as pl

from lsm_duck.reporting.wording import condition_sentences, with_minus_signs


def conditions(*shares, confirmed_on="sites"):
    alike = {"flux": "Qle", "timesteps_pct": 2.44, "n_sites": 6, "loss_ratio": 54.2}
    alike |= {"mean_error": 82.51, "best_mean_error": -24.8, "confirmed_on": confirmed_on}
    return pl.DataFrame(
        [{"rank": rank, "excess_pct": share, **alike} for rank, share in enumerate(shares, 1)]
    )


def test_a_condition_is_told_with_its_share_of_the_excess():
    assert condition_sentences(conditions(61.2, 18.4), 2) == (
        "It covers 2.4 % of the timesteps, at 6 sites, and holds 18 % of the excess, beyond what "
        "earlier conditions hold. Within it, the model's mean error is +82.5 W/m², against "
        "−24.8 W/m² for the best models, and it loses to all of them in 54 % of the timesteps."
    )


def test_a_model_that_is_ahead_everywhere_else_is_not_given_all_of_an_excess():
    for shares in ([100.0], [70.1, 29.9]):
        text = condition_sentences(conditions(*shares), 1)
        assert "the model has no excess on average" in text and "% of the excess" not in text


def test_a_condition_of_few_sites_comes_with_its_caution():
    assert "other weeks only" in condition_sentences(conditions(40.0, confirmed_on="weeks"), 1)


def test_names_keep_their_hyphens():
    assert with_minus_signs("run-2 has -0.5 (-1 to 2)") == "run-2 has −0.5 (−1 to 2)"
