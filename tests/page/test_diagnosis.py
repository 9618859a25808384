"""A planted fault, from the stored tables to the page."""

import numpy as np
import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.cli import main
from tests.support.awkward_names import rows
from tests.support.experiment import Experiment
from tests.support.report import (
    PHONE,
    all_text,
    cells,
    fits_a4,
    go_to,
    hovered,
    shown,
    too_wide_for_a_phone,
)

OWN = "model = 'branch' and flux = 'Qle'"
VERSIONS = {"compare": ("other", "branch")}


@pytest.fixture(scope="module")
def experiment(tmp_path_factory, in_process):
    """`branch` is `other` with too much Qle in warm, windy daylight, and too much Qh in calm."""
    experiment = Experiment(tmp_path_factory.mktemp("planted"), sites=5, days=70)
    experiment.add_model("branch", 1)
    for site, weather in experiment.weather.items():
        run = experiment.runs["other"][site]
        inside = (weather["Wind"] > 2) & (weather["SWdown"] > 200) & (weather["Tair"] > 288.15)
        experiment.runs["branch"][site] = {
            "Qle": run["Qle"] + 80 * inside,
            "Qh": run["Qh"] + 40 * (weather["Wind"] <= 1.5),
        }
        weather["Wind"][100:140] = experiment.runs["branch"][site]["Qle"][500:550] = np.nan
    experiment.write().build()
    return experiment


@pytest.mark.parametrize(("flux", "drivers", "pairs"), [("Qle", 3, 3), ("Qh", 1, 1)])
def test_the_pixels_within_a_conditions_bounds_are_the_condition(experiment, flux, drivers, pairs):
    first = f"model = 'branch' and flux = '{flux}' and rank = 1"
    assert len(experiment.rows(f"from condition_bounds where {first}")) == drivers
    ((predicate,),) = experiment.rows(f"select predicate from conditions where {first}")
    (expected,) = experiment.rows(f"""
        select count(*), count_if(is_loss), avg(error), avg(abs(error) - best)
        from errors join observations using (site, time) join (
            select site, time, flux, avg(abs(error)) as best from errors
            where model in ('good', 'fine') group by all
        ) using (site, time, flux)
        where model = 'branch' and flux = '{flux}' and {predicate}""")
    found = experiment.rows(f"""
        create macro inside(bin, start, stop, low, high) as bin is not null
            and (low is null or (start >= low) is true)
            and (high is null or (stop <= high) is true);
        select sum(n), sum(losses), weighted_avg(mean_error, n), weighted_avg(excess, n)
        from condition_fingerprints where {first} and not exists (
            from condition_bounds where {first} and (
                driver = x_variable and not inside(x_bin, x_low, x_high, low, high)
                or driver = y_variable and not inside(y_bin, y_low, y_high, low, high)))
        group by x_variable, y_variable""")
    assert found == [pytest.approx(expected)] * pairs


def test_it_opens_on_the_verdict_the_budget_and_the_conditions(open_report, experiment):
    page = open_report(experiment.lake)
    assert page.inner_text("h2") == "How branch does on Qle"
    text = page.inner_text("#diagnosis")
    assert "independent normalised metric value" in text
    query = f"select verdict, won_pct from head_to_head where {OWN} and benchmark = 'fine'"
    ((verdict, won),) = experiment.rows(query)
    assert verdict == "loses"
    assert f"branch loses to fine: it is better in {won:.0f} %" in page.inner_text("#verdicts li")

    explained = lsm_duck.explain("branch", experiment.lake, flux="Qle")
    assert explained.summary[0].partition(". ")[0] in text
    parts = sorted(explained.fluxes["Qle"].budget, key=lambda part: part.best_mse - part.mse)
    assert [(row["Part"].partition(":")[0], row["Excess"]) for row in cells(page, "budget")] == [
        (part.component, shown(part.mse - part.best_mse, 0)) for part in parts
    ]
    assert len(cells(page, "energy-budget")) == 2

    query = f"select words, inmv, inmv_if_fixed from conditions where {OWN} and rank = 1"
    ((words, inmv, fixed),) = experiment.rows(query)
    assert f"1. {words}\n\nFixing it would take iNMV from {shown(inmv)} to {shown(fixed)}." in text
    worst = cells(page, "overview-Qle")[0]
    assert (worst["First condition"], worst["iNMV if fixed"]) == (words, shown(fixed))


def test_a_condition_leads_to_its_fingerprint_and_is_drawn_on_it(open_report, experiment):
    page = open_report(experiment.lake, model="lsm")
    page.click("#overview-Qle td.prose button")
    page.reload()
    assert page.inner_text("nav [aria-current]") == "Fingerprints"
    assert page.input_value("#choose-model") == "branch"
    assert page.input_value("#choose-drivers") == "Tair and Wind"
    assert "Only timesteps with SWdown above 200 W/m²" in page.inner_text("#fingerprints")

    outline = page.locator("#heatmap .bounds")
    x, y, height = (float(outline.get_attribute(key)) for key in ("x", "y", "height"))
    at = page.get_attribute
    assert x == pytest.approx(float(at("#heatmap .across:text-is('15')", "x")), abs=0.01)
    assert y + height == pytest.approx(float(at("#heatmap .up:text-is('2')", "y")), abs=0.01)
    ((x_bin, y_bin, n, excess),) = experiment.rows(
        f"""select x_bin, y_bin, n, excess from condition_fingerprints where {OWN} and rank = 1
        and (x_variable, y_variable) = ('Tair', 'Wind') and excess > 50 order by n desc limit 1"""
    )
    pixel = hovered(page, f'#heatmap [data-bins="{x_bin},{y_bin}"]')
    assert (pixel["Judged timesteps"], pixel["Excess absolute error"]) == (
        str(n),
        f"+{excess:.1f} W/m²",
    )

    pasted = page.text_content("pre[data-query=condition_pixels]")
    assert len(experiment.rows(pasted)) == page.locator("#heatmap .pixel").count()

    # The condition is that model's own.
    page.select_option("#choose-model", "other")
    assert not page.locator("#heatmap .bounds, header .notice:has-text('link')").count()
    page.go_back()
    assert outline.count() == 1


def test_a_results_only_bundle_gives_the_same_diagnosis(open_report, experiment, tmp_path):
    bundle = lsm_duck.export(tmp_path / "bundle", experiment.lake)
    pages = [open_report(each, model="branch", condition=1) for each in (experiment.lake, bundle)]
    for section in ("#diagnosis", "#fingerprints"):
        assert "bounds" in pages[0].inner_html(section)
        assert pages[0].inner_html(section) == pages[1].inner_html(section)

    output = tmp_path / "page.html"
    arguments = ["report", "--lake", str(bundle), "-o", str(output), "--compare", "other", "branch"]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 1 and "--timesteps" in result.output and not output.exists()


def test_no_worth_is_given_without_a_benchmark_that_it_rests_on(open_report, experiment, tmp_path):
    bundle = lsm_duck.export(tmp_path / "bundle", experiment.lake, without="rough")
    assert rows(bundle, "select distinct inmv, inmv_if_fixed from conditions") == [(None, None)]
    text = all_text(open_report(bundle, model="branch"))
    assert "1. SWdown above 200" in text and "Fixing" not in text


def test_compare_adds_what_a_change_did(open_report, experiment):
    result = lsm_duck.compare("other", "branch", experiment.lake)
    page = open_report(experiment.lake, options=VERSIONS, flux="Qh")
    assert page.input_value("#choose-model") == "branch"
    go_to(page, "Change")
    text, change = all_text(page), result.fluxes["Qh"]
    assert all(paragraph in text.replace("−", "-") for paragraph in result.summary)
    assert cells(page, "change-worse")[0]["It got worse with"] == change.worse[0].words
    inmv = next(row for row in cells(page, "change-metrics") if row["Mean over sites"] == "iNMV")
    assert (inmv["A"], inmv["B"]) == (shown(change.inmv.a, 3), shown(change.inmv.b, 3))
    sites = sorted(change.sites, key=lambda site: -site.figures.excess.value)
    assert [row["Site"] for row in cells(page, "change-sites")] == [site.name for site in sites]
    assert page.locator("#change-heatmap .pixel").count() > 10
    page.select_option("#choose-flux", "NEE")
    assert "The two share no timestep of NEE." in page.inner_text("#change")


def test_conditions_and_changes_fit_a_phone_and_a4(open_report, experiment):
    assert too_wide_for_a_phone(open_report(experiment.lake, PHONE, VERSIONS, flux="Qh")) == []
    assert fits_a4(open_report(experiment.lake, options=VERSIONS, flux="Qh"))
