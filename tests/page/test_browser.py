import shutil

import pytest

import lsm_duck
from lsm_duck.core.text import CONTROLS_MEANING
from lsm_duck.lake.database import literal
from lsm_duck.reporting.palette import LOSS_COLOURS, THIN_TIMESTEPS
from tests.bundle.experiment import AWKWARD, EVALUATED, NOISE, SECRET, SITES, build, rows
from tests.experiment import Experiment

OWN = f"model = {literal(AWKWARD)} and flux = 'Qle'"


def shown(value, digits=2):
    return f"{value:,.{digits}f}".replace("-", "−")


def cells(page, table):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    return page.locator(f"#{table} tbody tr").evaluate_all(script)


def hovered(page, selector):
    page.hover(selector)
    terms, values = (page.locator(f"#tip {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(terms, values, strict=True))


def test_it_opens_on_the_answer(open_report, lake):
    page = open_report(lake)
    table = {row[0]: row for row in cells(page, "answer-table")}
    assert list(table) == ["Zebra-2", SECRET, AWKWARD]
    assert table["Zebra-2"][1:3] == ["beats", "beats"]
    assert table["Zebra-2"][-1] == "No pixel surely stands out."
    assert table[AWKWARD][1:3] == ["loses", "loses"]
    query = f"select inmv, inmv_low, inmv_high from scores natural join score_intervals where {OWN}"
    inmv, low, high = map(shown, rows(lake, f"{query} and filter = 'none'")[0])
    assert table[AWKWARD][4] == f"{inmv}\n{low} to {high}"
    (ratio,) = rows(lake, f"select 100 * avg(is_loss::integer) from errors where {OWN}")[0]
    assert table[AWKWARD][-2] == shown(ratio, 1)
    assert "Synthetic data" in page.inner_text("header")
    assert "Beats every benchmark: Zebra-2" in page.inner_text(".cards")
    assert page.locator("#answer-table").bounding_box()["y"] < page.viewport_size["height"] / 2


@pytest.mark.parametrize("where", ["x_bin is not null order by n desc", "x_bin is null"])
def test_a_hovered_value_is_the_tables(open_report, lake, where):
    page = open_report(lake)
    page.select_option("#choose-pair", label="Wind and VPD")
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
    pixel = f'[data-bins="{x},{y}"]'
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
    assert page.locator(f"{pixel} rect").last.get_attribute("fill") == LOSS_COLOURS[4]


def test_pixels_lie_on_their_axes_and_thin_ones_are_small(open_report, lake):
    page = open_report(lake)
    page.select_option("#choose-pair", label="Tair and SWdown")
    script = """marks => marks.map(({dataset, children: [whole, mark]}) => [dataset.bins,
        [whole.getBBox().x, whole.getBBox().y, mark.getBBox().width < whole.getBBox().width]])"""
    drawn = dict(page.locator(".pixel").evaluate_all(script))
    x_of, y_of = (
        {
            label.text_content(): float(label.get_attribute(axis))
            for label in page.locator(f"#heatmap text[text-anchor={anchor}][x]").all()
        }
        for axis, anchor in (("x", "middle"), ("y", "end"))
    )
    query = f"select x_bin, y_bin, x_low, y_high, n from fingerprints where {OWN}"
    expected = rows(lake, f"{query} and x_variable = 'Tair'")
    assert len(drawn) == len(expected)
    for x_bin, y_bin, kelvin, sun, n in expected:
        x = x_of["0"] + (kelvin - 273.15) * (x_of["10"] - x_of["0"]) / 10
        # A label's baseline is 4 below its tick.
        y = y_of["0"] - 4 + sun * (y_of["200"] - y_of["0"]) / 200
        assert drawn[f"{x_bin},{y_bin}"] == pytest.approx([x, y, n < THIN_TIMESTEPS], abs=0.01)


def test_every_control_changes_the_view(open_report, lake):
    page = open_report(lake)
    page.select_option("#choose-pair", index=0)
    seen = {page.inner_html("#heatmap")}
    choices = [("flux", 1), ("model", 1), ("pair", 1), *(("quantity", n) for n in range(1, 5))]
    for key, index in choices:
        page.select_option(f"#choose-{key}", index=index)
        seen.add(page.inner_html("#heatmap"))
    assert len(seen) == len(choices) + 1

    page.select_option("#choose-quantity", index=0)
    page.click(".cards .card:has-text('NEE')")
    assert f"No results for NEE: {SECRET}." in page.inner_text("#answer")
    assert f"{SECRET} has no judged timestep of NEE" in page.inner_text("#explorer")


def test_filtered_scores_stand_beside_their_controls(open_report, lake):
    page = open_report(lake)
    table = {row[0].splitlines()[0]: row[3:] for row in cells(page, "filter-table")}
    assert {*table} == {"none", "lrf95", "lrf50", "physical", "daytime", "windy", "warm"}
    query = f"select filter, control, inmv, alone_pct from controls where {OWN}"
    for name, control, inmv, alone in rows(lake, query):
        assert table[name][["like_for_like", "shuffled", "held_out"].index(control)] == shown(inmv)
        assert table[name][3] == ("" if alone is None else shown(alone, 0))
    assert CONTROLS_MEANING in page.inner_text("#filters")


def test_sites_sort_and_open(open_report, lake):
    page = open_report(lake)
    expected = rows(lake, f"select site, inmv from site_scores where {OWN} order by inmv")
    for order in (expected, expected[::-1]):
        page.click("#site-table th:has-text('iNMV') button")
        found = [(row[0], row[5]) for row in cells(page, "site-table")]
        assert found == [(site, shown(inmv)) for site, inmv in order]

    assert page.locator(".tower").count() == len(SITES) - 1
    assert "lack of coordinates: 1 site" in page.inner_text("#sites")
    tower = '[data-site="SY-Oak"]'
    assert hovered(page, tower)["iNMV"] == shown(dict(expected)["SY-Oak"])
    page.click(tower)
    detail = {row[0].splitlines()[0]: row for row in cells(page, "site-models")}
    assert {*detail} == {*NOISE}
    query = f"select value from metrics where {OWN} and site = 'SY-Oak' and filter = 'none'"
    assert detail[AWKWARD][3] == shown(rows(lake, f"{query} and metric = 'mbe'")[0][0], 1)


def test_findings_can_be_searched(open_report, lake):
    page = open_report(lake)
    assert len(cells(page, "finding-table")) == len(rows(lake, "from findings")) > 1
    page.fill("#findings input", "no file zebra")
    assert [row[4] for row in cells(page, "finding-table")] == [
        "No file for 1 of 6 sites: SY-Boreal."
    ]


def test_a_name_stays_text_and_the_sql_shown_runs(open_report, lake):
    page = open_report(lake)
    assert page.locator("#choose-model option").all_text_contents() == EVALUATED
    assert page.inner_text("#explorer h2") == f"The weather in which {AWKWARD} loses on Qle"
    assert "x" not in page.locator("b").all_text_contents()
    queries = page.locator(".sql pre").all_text_contents()
    assert len(queries) == 13
    with lsm_duck.connect(lake) as connection:
        assert all(connection.sql(query).fetchall() for query in queries)


def test_a_moved_read_only_bundle_gives_the_same_answer(open_report, lake, tmp_path):
    expected = open_report(lake).inner_text("#answer")
    moved = shutil.move(lsm_duck.export(tmp_path / "bundle", lake), tmp_path / "moved")
    for path in (moved, *moved.iterdir()):
        path.chmod(0o555)
    assert open_report(moved).inner_text("#answer") == expected


@pytest.mark.parametrize(
    ("choice", "said"),
    [
        ({"without": "coarse"}, "no benchmarks, so there is no iNMV"),
        ({"without": "keen"}, "no best empirical models"),
        ({"without": EVALUATED}, "No model is under evaluation"),
        ({"without": list(NOISE)}, "no benchmarks"),
        ({"sites": "SY-Boreal"}, "head_to_head needs 5 sites or more"),
    ],
)
def test_a_bundles_gaps_are_named(open_report, lake, tmp_path, choice, said):
    page = open_report(lsm_duck.export(tmp_path / "bundle", lake, **choice))
    assert said in page.inner_text("main")
    page.click("#site-table tbody button")
    assert not {"undefined", "NaN", "null"} & {*page.inner_text("main").split()}


@pytest.mark.parametrize(
    ("tables", "settings", "said"),
    [
        (["scores", "fingerprints"], {}, "only with its controls. Run lsm-duck build controls"),
        (["sites"], {}, "Run lsm-duck build fingerprints"),
        ([], {"benchmarks": [], "best": []}, "Correlation"),
    ],
)
def test_a_lakes_gaps_are_named(open_report, tmp_path_factory, tables, settings, said):
    page = open_report(build(tmp_path_factory.getbasetemp(), tables, **settings))
    assert said in page.inner_text("main")
    assert not page.locator("#filter-table").count()
    assert not {"undefined", "NaN", "null"} & {*page.inner_text("main").split()}


def test_one_driver_is_named_as_the_reason_for_no_fingerprint(open_report, tmp_path, in_process):
    experiment = Experiment(tmp_path, sites=1, days=14)
    experiment.catalog["analysis"]["drivers"] = ["Tair"]
    experiment.write().build("scores", "fingerprints")
    assert "takes a pair of drivers" in open_report(experiment.lake).inner_text("#explorer")
