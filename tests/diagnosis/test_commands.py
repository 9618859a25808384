"""Both commands on a small synthetic lake, against queries and NumPy."""

import json
from copy import deepcopy
from dataclasses import replace
from datetime import datetime
from itertools import groupby

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.cli import main
from lsm_duck.diagnosis.difference import difference_fingerprints
from lsm_duck.diagnosis.phrases import add_condition
from lsm_duck.diagnosis.results import SiteShare
from lsm_duck.diagnosis.writeup import Writeup
from lsm_duck.lake.reader import Lake
from tests.support.experiment import Experiment

ODD = "<b>x</b> 'y' \"z\" a|b"
FAULT_TABLES = ("scores", "error_budget", "conditions", "condition_bounds", "condition_means")


def make_experiment(folder, sites, days, lacks_a_site=None):
    """`branch` is `other` with a bias in windy daylight, a gap, and no NEE.

    `ODD` is `other` with a bias at the first site.
    """
    experiment = Experiment(folder, sites, days)
    experiment.add_model("branch", 1)
    for site, weather in experiment.weather.items():
        inside = (weather["Wind"] > 2) & (weather["SWdown"] > 300)
        run = {flux: experiment.runs["other"][site][flux].copy() for flux in ("Qle", "Qh")}
        run["Qle"] += 80 * inside
        experiment.runs["branch"][site] = run
    experiment.runs["branch"][experiment.sites[0]]["Qle"][500:700] = np.nan
    experiment.add_model(ODD, 1)
    for site, run in experiment.runs["other"].items():
        experiment.runs[ODD][site] = run | {"Qh": run["Qh"] + 60 * (site == experiment.sites[0])}
    if lacks_a_site:
        del experiment.runs[lacks_a_site][experiment.sites[1]]
    experiment.catalog["analysis"]["pairs"] = [["Tair", "VPD"], ["hour", "Wind"]]
    experiment.write().build("fingerprints", *FAULT_TABLES)
    return experiment


@pytest.fixture(scope="module")
def experiment(tmp_path_factory, in_process):
    return make_experiment(tmp_path_factory.mktemp("five"), sites=5, days=70)


@pytest.fixture(scope="module")
def condition(experiment):
    (only,) = lsm_duck.explain("branch", experiment.lake, flux="Qle").fluxes["Qle"].conditions
    return only


def run(experiment, *arguments):
    return CliRunner().invoke(main, [*arguments, "--catalog", str(experiment.path)])


def meeting(condition, columns, rest=""):
    return (
        f"select {columns} from errors join observations using (site, time) "
        f"where model = 'branch' and flux = 'Qle' and ({condition.predicate}) {rest}"
    )


def test_a_site_whose_share_rounds_to_nothing_is_not_listed(condition):
    shares = {"AA": 103.0, "BB": 0.4, "CC": -0.4, "DD": -3.0}
    sites = tuple(SiteShare(site, 1, share) for site, share in shares.items())
    out = Writeup()
    add_condition(out, replace(condition, sites=sites), "Qle", "", versions=False)
    assert "- Sites: AA 103 %, DD -3 %, by share of the excess\n" in out.markdown()


def test_the_figures_are_those_of_the_printed_predicate(experiment, condition):
    assert condition.words == "SWdown above 300 W/m² and Wind above 2 m/s"
    figures = condition.figures
    columns = "count(*), 100 * avg(is_loss::int), avg(error), avg(abs(error))"
    assert experiment.rows(meeting(condition, columns))[0] == pytest.approx(
        (figures.n, figures.loss_ratio.value, figures.mean_error, figures.absolute_error)
    )
    by_site = experiment.rows(meeting(condition, "site, count(*)", "group by site"))
    assert {share.site: share.n for share in condition.sites} == dict(by_site)
    assert figures.excess.low < figures.excess.value < figures.excess.high


def test_excess_and_episodes_match_a_plain_loop(experiment, condition):
    episodes = []
    for site, weather in experiment.weather.items():
        own, *best = (
            abs(
                experiment.runs[model][site]["Qle"].astype(float) - experiment.observed[site]["Qle"]
            )
            for model in ("branch", "good", "fine")
        )
        inside = (weather["Wind"] > 2) & (weather["SWdown"] > 300) & ~np.isnan(own)
        steps = zip(inside, own - np.mean(best, axis=0), strict=True)
        runs = ([e for _, e in each] for meets, each in groupby(steps, lambda s: s[0]) if meets)
        episodes += [(sum(each), len(each), site) for each in runs]
    total, steps, site = max(episodes)
    n, worst = sum(each[1] for each in episodes), condition.episodes.worst[0]
    assert condition.figures.excess.value == pytest.approx(sum(e[0] for e in episodes) / n)
    assert condition.episodes.count == len(episodes)
    assert condition.episodes.lone_pct == pytest.approx(100 * sum(e[1] == 1 for e in episodes) / n)
    assert (worst.site, worst.excess) == (site, pytest.approx(total / steps))
    within = f"and site = '{site}' and time >= '{worst.start}' and time < '{worst.end}'"
    assert experiment.rows(meeting(condition, "count(*)", within)) == [(steps,)]


def test_the_tables_hold_what_explain_says(experiment, condition):
    figures, key = condition.figures, "where model = 'branch' and flux = 'Qle'"
    (row,) = experiment.rows(
        "select words, predicate, n, timesteps_pct, excess_pct, concentration, loss_ratio, "
        f"best_absolute_error, inmv, inmv_if_fixed from conditions {key}"
    )
    assert row == pytest.approx(
        (
            *(condition.words, condition.predicate, figures.n, figures.timesteps_pct),
            *(condition.excess_pct, condition.concentration, figures.loss_ratio.value),
            *(figures.reference_absolute_error, condition.inmv, condition.inmv_if_fixed),
        )
    )
    bounds = experiment.rows(f"select driver, low, high from condition_bounds {key}")
    assert bounds == [("SWdown", 300, None), ("Wind", 2, None)]
    result = lsm_duck.explain("branch", experiment.lake, flux="Qle")
    budget = f"select component, sum(n * mse) / sum(n) from error_budget {key} group by all"
    parts = {part.component: part.mse for part in result.fluxes["Qle"].budget}
    assert dict(experiment.rows(budget)) == pytest.approx(parts)
    ((mse,),) = experiment.rows(f"select avg(error * error) from errors {key}")
    assert sum(parts.values()) == pytest.approx(mse)


def test_other_fluxes_errors_are_given_inside_and_outside(experiment, condition):
    expected = experiment.rows(
        f"""
        select avg(h.error) from errors as le join errors as h using (model, site, time)
        join observations using (site, time)
        where model = 'branch' and le.flux = 'Qle' and h.flux = 'Qh'
        group by ({condition.predicate}) order by ({condition.predicate}) desc
        """
    )
    (mean,) = condition.means
    assert (mean.kind, mean.variable) == ("error", "Qh")
    assert [mean.inside, mean.outside] == pytest.approx(np.ravel(expected), abs=1e-5)
    stored = "select inside, outside from condition_means where model = 'branch'"
    assert experiment.rows(stored) == [pytest.approx((mean.inside, mean.outside))]


def assert_worth_what_the_fixed_model_scores(experiment, condition, lake):
    ((held_out,),) = experiment.rows(
        "select held_out_predicate from conditions where model = 'branch'"
    )
    fixed = deepcopy(experiment)
    fixed.add_model("fixed", 1)
    fixed.runs["fixed"] = deepcopy(fixed.runs["branch"])
    for site in fixed.runs["branch"].keys() & fixed.runs["good"].keys():
        query = f"select {held_out} from observations where site = '{site}' order by time"
        own, *best = (fixed.runs[model][site]["Qle"] for model in ("branch", "good", "fine"))
        inside = np.ravel(experiment.rows(query)) & ~np.isnan(own)
        fixed.runs["fixed"][site]["Qle"] = np.where(inside, np.mean(best, axis=0), own)
    fixed.write_model("fixed")
    fixed.path, fixed.lake = fixed.folder / "fixed.yaml", lake
    fixed.build("scores")
    scores = "select inmv from scores where flux = 'Qle' and filter = 'none' and model = '{}'"
    (before,), (after,) = (fixed.rows(scores.format(model))[0] for model in ("branch", "fixed"))
    assert (condition.inmv, condition.inmv_if_fixed) == pytest.approx((before, after))
    stored = experiment.rows("select inmv, inmv_if_fixed from conditions where model = 'branch'")
    assert stored == [pytest.approx((before, after))]
    assert after < before / 2


def test_a_fix_is_worth_what_the_fixed_model_scores(experiment, condition, tmp_path):
    assert_worth_what_the_fixed_model_scores(experiment, condition, tmp_path)


@pytest.mark.parametrize("model", ["branch", "good"])
def test_so_it_is_if_the_model_or_a_best_model_lacks_a_site(tmp_path, in_process, model):
    experiment = make_experiment(tmp_path, sites=6, days=70, lacks_a_site=model)
    (condition,) = lsm_duck.explain("branch", experiment.lake, flux="Qle").fluxes["Qle"].conditions
    assert condition.confirmed_on == "sites"
    assert_worth_what_the_fixed_model_scores(experiment, condition, tmp_path / "fixed")


@pytest.mark.parametrize("by", ["site", "IGBP", "Wind", "Precip", "Qle_measured"])
def test_where_and_by_agree_with_a_query(experiment, by):
    where = f"Tair > 290 and site <> '{experiment.sites[1]}' -- warm"
    flux = lsm_duck.explain("branch", experiment.lake, flux="Qle", where=where, by=by).fluxes["Qle"]
    rows = experiment.rows(
        f"select error from errors join observations using (site, time) join sites using (site) "
        f"where model = 'branch' and flux = 'Qle' and {where}\n order by {by}"
    )
    # In order of the column, the timesteps fall into the groups in turn.
    parts = np.split(np.ravel(rows), np.cumsum([group.figures.n for group in flux.groups])[:-1])
    assert flux.overall.n == len(rows)
    assert [g.figures.mean_error for g in flux.groups] == pytest.approx([p.mean() for p in parts])
    assert sum(part.mse for part in flux.budget) == pytest.approx(np.square(rows).mean())


def test_where_and_by_show_where_a_change_acts(experiment):
    options = {"flux": "Qle", "where": f"site <> '{experiment.sites[0]}' and SWdown <= 300"}
    result = lsm_duck.compare("other", "branch", experiment.lake, **options)
    assert not result.regression and result.summary[0].startswith("Qle did not change")
    result = lsm_duck.compare("branch", "other", experiment.lake, flux="Qle", by="Wind")
    calm, *_, windy = result.fluxes["Qle"].groups
    assert (calm.figures.departure, windy.figures.standing) == (0, "better")
    assert result.summary[0].startswith("Qle got better") and windy.name in str(result)


def test_a_doubtful_episode_is_marked_and_never_leads(experiment, condition, tmp_path):
    worst, second, _ = condition.episodes.worst
    lsm_duck.export(tmp_path, lake=experiment.lake, timesteps=True)

    def spoil(episode, **values):
        (file,) = tmp_path.glob(f"observations/site={episode.site}/*.parquet")
        during = pl.col("time").is_between(
            *map(datetime.fromisoformat, (episode.start, episode.end))
        )
        rows = pl.read_parquet(file.read_bytes())
        spoilt = {
            k: pl.when(during).then(v).otherwise(k).cast(rows[k].dtype) for k, v in values.items()
        }
        rows.with_columns(**spoilt).write_parquet(file)

    assert not worst.doubts and not second.doubts
    spoil(worst, Qle_measured=False)
    spoil(second, VPD=199)
    result = lsm_duck.explain("branch", tmp_path, flux="Qle")
    episodes = result.fluxes["Qle"].conditions[0].episodes.worst
    assert [e.doubts for e in episodes] == [(), ("mostly gap-filled",), ("impossible forcing",)]
    assert (episodes[1].start, episodes[2].start) == (worst.start, second.start)


def test_a_notebook_shows_tables_in_which_names_stay_text(experiment):
    result = lsm_duck.compare(ODD, "branch", experiment.lake, flux="Qle")
    assert "<b>" not in result._repr_html_() and ">sd_diff</td>" in result._repr_html_()
    tables = result.tables()
    assert (
        tables["metrics"].row(0, named=True)["change_low"] == result.fluxes["Qle"].inmv.change.low
    )
    assert tables["sites"]["name"].to_list() == experiment.sites
    tables = lsm_duck.explain("branch", experiment.lake, flux="Qle").tables()
    assert tables["conditions"]["words"].to_list() == [result.fluxes["Qle"].worse[0].words]


def test_the_predicate_keeps_the_same_timesteps_as_a_filter(experiment, condition):
    experiment.catalog["filters"] = {"found": condition.predicate}
    experiment.build("scores", "fingerprints")
    kept = "model = 'branch' and flux = 'Qle' and filter = 'found' and metric = 'mbe'"
    assert experiment.rows(f"select sum(n) from metrics where {kept}") == [(condition.figures.n,)]


def test_changes_on_whole_records_are_those_of_the_tables(experiment):
    flux = lsm_duck.compare("other", "lsm", experiment.lake, flux="qh").fluxes["Qh"]
    scores = "select inmv from scores where flux = 'Qh' and filter = 'none' and model = '{}'"
    (a,), (b,) = (experiment.rows(scores.format(model))[0] for model in ("other", "lsm"))
    assert (flux.inmv.a, flux.inmv.b, flux.inmv.change.value) == pytest.approx((a, b, b - a))
    verdicts = {change.metric: change.verdict for change in flux.metrics}
    assert len(verdicts) == 10 and verdicts["corr"] == verdicts["rmse"] == "worse"
    assert flux.inmv.change.resampled == flux.won.resampled == "sites"
    won = experiment.rows(
        "select 100 * avg((b.term < a.term)::int) from score_terms a join score_terms b "
        "using (flux, site, metric) where flux = 'Qh' and a.model = 'other' and b.model = 'lsm'"
    )
    assert won == [(pytest.approx(flux.won.value),)] and flux.verdict == "worse"
    assert sum(group.figures.n for group in flux.vegetation) == flux.overall.n


def test_changes_are_on_the_common_timesteps(experiment):
    result = lsm_duck.compare("other", "branch", experiment.lake)
    flux, site = result.fluxes["Qle"], experiment.sites[0]
    assert (flux.only_a, flux.only_b, result.skipped) == (200, 0, ("NEE",))
    a, b = (
        experiment.runs[model][site]["Qle"].astype(float) - experiment.observed[site]["Qle"]
        for model in ("other", "branch")
    )
    a, b = a[~np.isnan(b)], b[~np.isnan(b)]
    changes = {change.metric: change for change in flux.sites[0].metrics}
    assert (changes["rmse"].a, changes["rmse"].b) == pytest.approx(
        (a @ a / len(a), b @ b / len(b)) ** np.array(0.5)
    )
    assert changes["abs_mbe"].change.value == pytest.approx(abs(b.mean()) - abs(a.mean()))
    scores = "select inmv from scores where flux = 'Qle' and filter = 'none' and model = 'branch'"
    assert experiment.rows(scores) == [(pytest.approx(flux.inmv.b),)]


def test_difference_fingerprints_are_the_difference_of_the_fingerprints(experiment):
    found = difference_fingerprints(Lake(experiment.lake), "other", "lsm", "Qh")
    expected = experiment.rows(
        """
        select x_bin, y_bin, b.y_low, b.n, b.n_sites, b.loss_ratio - a.loss_ratio
        from fingerprints a join fingerprints b using (flux, x_variable, y_variable, x_bin, y_bin)
        where flux = 'Qh' and a.model = 'other' and b.model = 'lsm'
        order by x_variable, y_variable, x_bin, y_bin
        """
    )
    columns = found.select("x_bin", "y_bin", "y_low", "n", "n_sites", "loss_ratio_change")
    assert columns.to_numpy() == pytest.approx(np.array(expected))
    errors = "select avg(abs(error)) from errors where flux = 'Qh' and model = '{}'"
    (a,), (b,) = (experiment.rows(errors.format(model))[0] for model in ("other", "lsm"))
    assert np.average(found["absolute_error_change"], weights=found["n"]) == pytest.approx(b - a)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["other", "branch"], 0),
        (["other", "branch", "--fail-on-regression"], 3),
        (["other", "lsm", "--fail-on-regression"], 3),
        (["branch", "other", "--fail-on-regression"], 0),
        (["other", "other", "--fail-on-regression"], 0),
        (["other", "nobody", "--fail-on-regression"], 1),
    ],
)
def test_a_regression_has_a_status_of_its_own(experiment, arguments, status):
    assert run(experiment, "compare", *arguments).exit_code == status


def test_a_candidate_that_lost_output_has_regressed(experiment):
    qle = lsm_duck.compare("other", "branch", experiment.lake, flux="Qle").fluxes["Qle"]
    assert qle.regressions[0] == f"B lacks timesteps at {experiment.sites[0]}"
    result = lsm_duck.compare("other", "branch", experiment.lake, flux=["Qh", "NEE"])
    assert (result.regression, result.lost, result.fluxes["Qh"].regressions) == (True, ("NEE",), ())
    assert "Regression. B lacks NEE, which A has." in str(result)
    assert not lsm_duck.compare("branch", "other", experiment.lake, flux=["Qh", "NEE"]).regression


def test_a_fault_at_one_site_is_a_regression(experiment):
    flux = lsm_duck.compare("other", ODD, experiment.lake, flux="Qh").fluxes["Qh"]
    assert flux.overall.excess.low == 0
    assert f"errors grew at {experiment.sites[0]}" in flux.regressions
    assert not lsm_duck.compare(ODD, "other", experiment.lake, flux="Qh").regression


def test_json_holds_the_same_result(experiment, condition):
    printed = json.loads(run(experiment, "explain", "branch", "--format", "json").stdout)
    assert printed["fluxes"]["Qle"]["conditions"][0]["figures"]["n"] == condition.figures.n
    assert (printed["fluxes"]["Qh"]["conditions"], printed["skipped"]) == ([], ["NEE"])
    assert f"  {condition.predicate}\n" in run(experiment, "explain", "branch").stdout


def test_names_stay_text_in_markdown(experiment):
    printed = run(experiment, "compare", ODD, "branch", "--format", "markdown").stdout
    assert printed.startswith("## From &lt;b&gt;x&lt;/b&gt; 'y' \"z\" a\\|b (A, the baseline) to")
    assert "<b>" not in printed and "| sd_diff |" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain", "brunch"], "no model `brunch`. Did you mean `branch`?"),
        (["explain", "GOOD"], "one of the best models"),
        (["explain", "branch", "--flux", "GPP"], "no flux `GPP`"),
        (["explain", "branch", "--by", "Wnd"], "Did you mean `Wind`?"),
        (["explain", "branch", "--where", "Tair > 400"], "that meets --where"),
        (["explain", "branch", "--where", "Tair"], "not true or false"),
        (["explain", "branch", "--where", "Tiar > 3"], "--where cannot be used"),
        (["compare", "other", "branch", "--where", "site::int > 3"], "--where cannot be used"),
        (["compare", "other", "branch", "--where", "Tair > (select 1)"], "a subquery"),
        (["explain", "branch", "--flux", "NEE"], "no timestep of NEE"),
        (["compare", "other", "branch", "--flux", "NEE"], "no timestep of NEE"),
    ],
)
def test_a_mistake_gets_one_message(experiment, arguments, message):
    result = run(experiment, *arguments)
    assert result.exit_code == 1 and message in result.stderr


def test_a_bundle_needs_its_timesteps(experiment, tmp_path):
    lsm_duck.export(tmp_path / "results", lake=experiment.lake)
    with pytest.raises(lsm_duck.UserError, match="--timesteps"):
        lsm_duck.explain("branch", tmp_path / "results")
    lsm_duck.export(tmp_path / "all", lake=experiment.lake, timesteps=True)
    assert lsm_duck.explain("branch", tmp_path / "all") == lsm_duck.explain(
        "branch", experiment.lake
    )


def test_one_site_is_judged_on_weeks_and_compare_needs_no_empirical_model(tmp_path, in_process):
    experiment = make_experiment(tmp_path, sites=1, days=182)
    (condition,) = lsm_duck.explain("branch", experiment.lake).fluxes["Qle"].conditions
    assert condition.confirmed_on == condition.figures.loss_ratio.resampled == "weeks"
    assert_worth_what_the_fixed_model_scores(experiment, condition, tmp_path / "fixed")
    inmv = lsm_duck.compare("other", "branch", experiment.lake, flux="Qle").fluxes["Qle"].inmv
    assert inmv.change.resampled == "weeks" and 0 < inmv.change.low < inmv.change.value

    experiment.catalog |= {"benchmarks": [], "best": []}
    experiment.build("scores", "fingerprints")
    with pytest.raises(lsm_duck.UserError, match="no best models"):
        lsm_duck.explain("branch", experiment.lake)
    result = lsm_duck.compare("other", "branch", experiment.lake)
    flux = result.fluxes["Qle"]
    assert (flux.inmv, flux.overall.loss_ratio, result.regression) == (None, None, True)
    assert condition.words in str(result)
