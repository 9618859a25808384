"""What the report says, against the lake's tables."""

import shutil

import pytest

import lsm_duck
from lsm_duck.core.text import CONTROLS_MEANING
from lsm_duck.metrics.definitions import METRICS
from lsm_duck.reporting.palette import LOSS_COLOURS, THIN_TIMESTEPS
from tests.support.awkward_names import (
    AWKWARD,
    EVALUATED,
    NOISE,
    SECRET,
    SITES,
    build,
    rows,
    with_tables,
)
from tests.support.experiment import Experiment
from tests.support.report import OWN, all_text, cells, go_to, hovered, shown, tip


def test_the_overview_has_every_model_and_flux_worst_first(open_report, lake):
    page = open_report(lake)
    table = {row["Model"]: row for row in cells(page, "overview-Qle")}
    assert list(table) == [AWKWARD, SECRET, "Zebra-2"]
    assert table["Zebra-2"]["Verdicts"] == "beats coarse, fine"
    query = f"select inmv, inmv_low, inmv_high from scores natural join score_intervals where {OWN}"
    inmv, low, high = map(shown, rows(lake, f"{query} and filter = 'none'")[0])
    assert table[AWKWARD]["iNMV"] == f"{inmv}\n{low} to {high}"
    (ratio,) = rows(lake, f"select 100 * avg(is_loss::integer) from errors where {OWN}")[0]
    assert table[AWKWARD]["Loss ratio"] == shown(ratio, 1)
    assert [row["Model"] for row in cells(page, "overview-NEE")] == [AWKWARD, "Zebra-2"]
    assert "synthetic" in page.inner_text("header")


@pytest.mark.parametrize("where", ["x_bin is not null order by n desc", "x_bin is null"])
def test_a_hovered_value_is_the_tables(open_report, lake, where):
    page = open_report(lake, section="fingerprints", drivers="Wind,VPD")
    pixels = f"where {OWN} and x_variable = 'Wind'"
    x, y, n, losses, ratio, error, sites = rows(
        lake,
        "select x_bin, y_bin, n, losses, loss_ratio, mean_error, n_sites "
        f"from fingerprints {pixels} and {where}",
    )[0]
    x, y = ("null" if each is None else each for each in (x, y))
    low, high = rows(
        lake,
        f"select loss_ratio_low, loss_ratio_high from fingerprint_intervals {pixels} "
        f"and x_bin is not distinct from {x} and y_bin is not distinct from {y}",
    )[0]
    pixel = f'#heatmap [data-bins="{x},{y}"]'
    assert hovered(page, pixel) == {
        "Loss ratio": f"{ratio:.1f} %",
        "95 % interval": f"{low:.1f} to {high:.1f} %",
        "Losses": f"{losses:,}",
        "Judged timesteps": f"{n:,}",
        "Mean error": f"{error:+.1f} W/m²",
        "Sites": str(sites),
    }
    # Twenty bins over 40 m/s.
    wind = "Wind missing" if x == "null" else f"Wind {2 * x:.1f} to {2 * x + 2:.1f} m/s"
    assert page.inner_text("#tip b").splitlines()[0] == wind
    assert 50 <= ratio < 80
    assert page.get_attribute(pixel, "fill") == LOSS_COLOURS[4]


def test_pixels_lie_on_their_axes_and_thin_ones_are_small(open_report, lake):
    page = open_report(lake, section="fingerprints")
    script = """marks => marks.map(mark => [mark.dataset.bins, mark.getBBox()]).map(
        ([bins, {x, y, width, height}]) => [bins, [x + width / 2, y + height / 2, width]])"""
    drawn = dict(page.locator("#heatmap .pixel").evaluate_all(script))
    x_of, y_of = (
        {
            label.text_content(): float(label.get_attribute(axis))
            for label in page.locator(f"#heatmap .{kind}").all()
        }
        for axis, kind in (("x", "across"), ("y", "up"))
    )
    query = "select x_bin, y_bin, (x_low + x_high) / 2, (y_low + y_high) / 2, x_high - x_low, n"
    expected = rows(lake, f"{query} from fingerprints where {OWN} and x_variable = 'Tair'")
    assert len(drawn) == len(expected)
    per_kelvin = (x_of["10"] - x_of["0"]) / 10
    for x_bin, y_bin, kelvin, sun, wide, n in expected:
        x = x_of["0"] + (kelvin - 273.15) * per_kelvin
        y = y_of["0"] + sun * (y_of["200"] - y_of["0"]) / 200
        *centre, width = drawn[f"{x_bin},{y_bin}"]
        assert centre == pytest.approx([x, y], abs=0.01)
        assert (width < 0.9 * wide * per_kelvin) == (n < THIN_TIMESTEPS)


def test_every_menu_changes_the_fingerprint(open_report, lake):
    page = open_report(lake, section="fingerprints")
    seen = {page.inner_html("#heatmap")}
    choices = [("flux", 1), ("model", 1), ("drivers", 1), *(("show", n) for n in range(1, 5))]
    for key, index in choices:
        page.select_option(f"#choose-{key}", index=index)
        seen.add(page.inner_html("#heatmap"))
    assert len(seen) == len(choices) + 1


def test_a_flux_or_site_that_a_model_lacks_is_said(open_report, lake):
    page = open_report(lake, model=SECRET, flux="NEE")
    for section in ("Diagnosis", "Fingerprints", "Sites"):
        go_to(page, section)
        assert f"{SECRET} has no results for NEE." in page.inner_text(".current")
    page.select_option("#choose-flux", "Qle")
    assert f"{SECRET} has no results for Qle at SY-Boreal." in page.inner_text(".current")


def test_filtered_scores_stand_beside_their_controls(open_report, lake):
    page = open_report(lake, section="filters")
    table = {row["Filter"].splitlines()[0]: row for row in cells(page, "filter-table")}
    assert {*table} == {"none", "lrf95", "lrf50", "physical", "daytime", "windy", "warm"}
    assert table["windy"]["Filter"] == "windy\nkeeps Wind > 2"
    query = f"select filter, control, inmv, alone_pct from controls where {OWN}"
    for name, control, inmv, alone in rows(lake, query):
        assert table[name][control.replace("_", " ").capitalize()] == shown(inmv)
        assert table[name]["Alone in their cell"] == ("" if alone is None else shown(alone, 0))
    assert CONTROLS_MEANING in page.inner_text("#filters")


def test_sites_open_worst_first_and_sort(open_report, lake):
    page = open_report(lake, section="sites")
    expected = rows(lake, f"select site, inmv from site_scores where {OWN} order by inmv desc")
    assert page.input_value("#choose-site") == expected[0][0]
    for order in (expected, expected[::-1], expected):
        found = [(row["Site"], row["iNMV"]) for row in cells(page, "site-table")]
        assert found == [(site, shown(inmv)) for site, inmv in order]
        page.click("#site-table th:has-text('iNMV') button")

    assert page.locator(".tower").count() == len(SITES) - 1
    assert "The map lacks the coordinates of SY-Boreal." in page.inner_text("#sites")
    tower = '[data-site="SY-Oak"]'
    assert hovered(page, tower)["iNMV"] == shown(dict(expected)["SY-Oak"])
    page.click(tower)
    detail = {row["Model"].splitlines()[0]: row for row in cells(page, "site-models")}
    assert {*detail} == {*NOISE}
    query = f"select value from metrics where {OWN} and site = 'SY-Oak' and filter = 'none'"
    bias = shown(rows(lake, f"{query} and metric = 'mbe'")[0][0], 1)
    assert detail[AWKWARD][METRICS["mbe"].label] == bias


def test_a_sites_cycles_overlay_the_tower_its_best_benchmark_and_the_models(open_report, lake):
    page = open_report(lake, section="sites", site="SY-Oak", flux="Qh")
    page.focus("#diurnal")
    page.keyboard.press("End")
    query = """select model, avg(simulated), avg(observed) from errors
        where site = 'SY-Oak' and flux = 'Qh' and time::time = '23:30' group by model"""
    means = rows(lake, query)
    expected = {model: mean for model, mean, _ in means if model in (*EVALUATED, "fine")}
    expected = {name: f"{shown(mean, 1)} W/m²" for name, mean in expected.items()}
    assert tip(page) == {"Tower": f"{shown(means[0][2], 1)} W/m²", **expected, "Timesteps": "24"}
    assert page.inner_text("#tip b") == "23:45"
    # The tower lies on top, and then the chosen model.
    widths = [line.get_attribute("stroke-width") for line in page.locator("#diurnal path").all()]
    assert widths == [None, "1.3", "1.3", "3", None]


def test_the_map_has_land_and_tells_bad_sites_apart(open_report, lake, tmp_path):
    sites = """select * replace (
        if(site = 'SY-Oak', 47.0, -25.0 + rank() over (order by site)) as latitude,
        if(site = 'SY-Oak', -30.0, 134.0) as longitude) from sites"""
    scores = """select * replace (20.0 + dense_rank() over (order by site) as inmv)
        from site_scores"""
    bundle = with_tables(lake, tmp_path / "bundle", sites=sites, site_scores=scores)
    page = open_report(bundle, section="sites")
    script = """towers => towers.map(tower => {
        const land = document.querySelector(".land");
        const point = new DOMPoint(tower.cx.baseVal.value, tower.cy.baseVal.value);
        const matrix = land.transform.baseVal[0].matrix.inverse();
        return [tower.dataset.site, land.isPointInFill(point.matrixTransform(matrix))];
    })"""
    # One lies in the Atlantic, and the others in the middle of Australia.
    on_land = dict(page.locator(".tower").evaluate_all(script))
    assert on_land == {site: site != "SY-Oak" for site in SITES}
    assert len({tower.get_attribute("fill") for tower in page.locator(".tower").all()}) == 4


def test_the_map_gives_no_grave_colour_to_a_small_gap(open_report, lake, tmp_path):
    scores = """select * replace (1 + dense_rank() over (order by site) / 20 as inmv)
        from site_scores"""
    page = open_report(with_tables(lake, tmp_path / "bundle", site_scores=scores), section="sites")
    assert page.locator("#sites .legend").first.inner_text().endswith("0.5 to 1\n1 or more")


def test_findings_can_be_searched(open_report, lake):
    page = open_report(lake, section="findings")
    assert len(cells(page, "finding-table")) == len(rows(lake, "from findings")) > 1
    page.fill("#findings input", "no file zebra")
    (found,) = cells(page, "finding-table")
    assert "SY-Boreal" in found["Message"]


def test_a_name_stays_text(open_report, lake):
    page = open_report(lake)
    assert page.locator("#choose-model option").all_text_contents() == EVALUATED
    assert f"The weather in which {AWKWARD} loses on Qle" in all_text(page)
    assert "x" not in page.locator("b").all_text_contents()


def test_a_moved_read_only_bundle_gives_the_same_report_but_for_cycles(open_report, lake, tmp_path):
    moved = shutil.move(lsm_duck.export(tmp_path / "bundle", lake), tmp_path / "moved")
    for path in (moved, *moved.iterdir()):
        path.chmod(0o555)
    pages = open_report(lake), open_report(moved)
    assert "holds no model output" in pages[1].text_content("#cycles")
    for page in pages:
        page.eval_on_selector_all("#cycles, #provenance", "parts => parts.map(p => p.remove())")
    assert all_text(pages[0]) == all_text(pages[1])


@pytest.mark.parametrize(
    ("choice", "said"),
    [
        ({"without": "coarse"}, "no benchmarks, so there is no iNMV"),
        ({"without": "keen"}, "no best empirical models"),
        ({"without": EVALUATED, "timesteps": True}, "No model is under evaluation"),
        ({"without": list(NOISE), "timesteps": True}, "no benchmarks"),
        ({"sites": "SY-Boreal"}, "controls includes sites that were left out"),
    ],
)
def test_a_bundles_gaps_are_named(open_report, lake, tmp_path, choice, said):
    assert said in all_text(open_report(lsm_duck.export(tmp_path / "bundle", lake, **choice)))


@pytest.mark.parametrize(
    ("tables", "settings", "said"),
    [
        (["scores", "fingerprints"], {}, "only with its controls. Run lsm-duck build controls"),
        (["sites"], {}, "Run lsm-duck build fingerprints"),
        ([], {"benchmarks": [], "best": []}, METRICS["corr"].label),
    ],
)
def test_a_lakes_gaps_are_named(open_report, tmp_path_factory, in_process, tables, settings, said):
    page = open_report(build(tmp_path_factory.getbasetemp(), tables, **settings))
    assert said in all_text(page)
    assert not page.locator("#filter-table").count()


def test_one_driver_is_named_as_the_reason_for_no_fingerprint(open_report, tmp_path, in_process):
    experiment = Experiment(tmp_path, sites=1, days=14)
    experiment.catalog["analysis"]["drivers"] = ["Tair"]
    experiment.write().build("scores", "fingerprints")
    assert "takes a pair of drivers" in all_text(open_report(experiment.lake))


def test_daily_scores_have_no_diurnal_cycle(open_report, tmp_path, in_process):
    experiment = Experiment(tmp_path, sites=1, days=40)
    experiment.catalog["observations"]["step"] = "1d"
    page = open_report(experiment.write().build("scores"), section="sites")
    assert "These are daily means, so there is no diurnal cycle." in all_text(page)
    assert page.locator("#cycles .chart").get_attribute("id") == "seasonal"
