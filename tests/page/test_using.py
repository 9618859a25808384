"""The report as a link, as SQL, on paper, by keyboard, on a phone and in the dark."""

import json
import re
import subprocess

import pytest
from click.testing import CliRunner
from pypdf import PdfReader

import lsm_duck
from lsm_duck.cli import main
from tests.support.awkward_names import AWKWARD, SECRET, rows
from tests.support.experiment import COMMAND
from tests.support.report import OWN, PHONE, cells, fits_a4, go_to, shown, tip, too_wide_for_a_phone


def view(page):
    menus = [page.input_value(f"#choose-{key}") for key in ("model", "flux", "drivers", "site")]
    return [*menus, page.inner_text("nav [aria-current]"), page.inner_text("main")]


def focused(page):
    return page.evaluate("document.activeElement.id || document.activeElement.textContent")


def test_a_link_a_reload_and_back_keep_the_view(open_report, lake):
    page = open_report(lake)
    steps = [
        lambda: page.select_option("#choose-model", "Zebra-2"),
        lambda: page.select_option("#choose-flux", "Qh"),
        lambda: go_to(page, "Fingerprints"),
        lambda: page.click(".pairs button:has-text('Wind')"),
        lambda: go_to(page, "Sites"),
        lambda: page.click("#site-table button:has-text('SY-Oak')"),
        lambda: page.select_option("#choose-model", AWKWARD),
    ]
    views = [view(page)]
    for step in steps:
        step()
        views.append(view(page))
    assert views[-1][:5] == [AWKWARD, "Qh", "Wind and VPD", "SY-Oak", "Sites"]

    other = open_report(lake)
    other.goto(page.url)
    page.reload()
    assert view(page) == view(other) == views.pop()
    while views:
        page.go_back()
        assert view(page) == views.pop()


def test_a_link_to_a_model_that_is_not_there_says_so(open_report, lake):
    page = open_report(lake, model="JULES", flux="Qh")
    assert "asks for the model “JULES”" in page.inner_text("header")
    page.select_option("#choose-model", SECRET)
    assert "JULES" not in page.inner_text("header")


@pytest.mark.parametrize("choice", [None, {"sites": "SY-Oak"}])
def test_the_sql_is_for_the_view_and_runs(open_report, lake, tmp_path, choice):
    """The bundle lacks tables that the queries join."""
    source = lsm_duck.export(tmp_path / "bundle", lake, **choice) if choice else lake
    page = open_report(source, flux="Qh", site="SY-Oak")
    for block in page.locator(".sql pre").all():
        arguments = ["sql", block.text_content(), "--lake", str(source), "--format", "json"]
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code == 0, result.output
        found, name = json.loads(result.stdout), block.get_attribute("data-query")
        assert found or choice or name.startswith("condition"), name
        if name != "findings":
            assert {row.get("flux", "Qh") for row in found} <= {"Qh"}
        if name not in ("findings", "cycles"):
            assert {row.get("model", AWKWARD) for row in found} <= {AWKWARD}


def test_copied_sql_runs_between_a_shells_quotes(open_report, lake):
    device = {"permissions": ["clipboard-read", "clipboard-write"]}
    page = open_report(lake, device, section="sites", flux="Qh")
    page.click("#sites .sql summary")
    page.click("button:text('Copy site_results')")
    page.wait_for_selector("text=Copied.")
    pasted = page.evaluate("navigator.clipboard.readText()")
    line = f'{" ".join(COMMAND)} sql --lake {lake} --format json "{pasted}"'
    found = json.loads(subprocess.run(["bash", "-c", line], capture_output=True, check=True).stdout)
    table = {row["Site"]: row["iNMV"] for row in cells(page, "site-table") if row["iNMV"] != "–"}
    assert {row["site"]: shown(row["inmv"]) for row in found} == table != {}
    # What a shell would read between double quotes.
    assert not re.search(r'["$`\\]|![^=]', "".join(page.locator(".sql pre").all_text_contents()))


def test_it_prints_every_column_and_interval_on_portrait_a4(open_report, lake, tmp_path):
    page = open_report(lake, {"color_scheme": "dark"}, section="filters")
    page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
    sheets = PdfReader(tmp_path / "report.pdf").pages
    assert [*sheets[0].mediabox[2:]] == pytest.approx([595, 842], abs=1)
    printed = "".join("".join(sheet.extract_text() for sheet in sheets).split())
    numbers = page.locator("td.number:not(details *)").all_text_contents()
    assert len(numbers) > 150 and sum(" to " in text for text in numbers) > 10
    assert [text for text in numbers if "".join(text.split()) not in printed] == []

    assert fits_a4(page)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


def test_the_keyboard_reaches_every_pixel_and_tower(open_report, lake):
    page = open_report(lake, section="fingerprints", drivers="Wind,VPD")
    page.focus("#choose-show")
    page.keyboard.press("Tab")
    assert focused(page) == "heatmap"
    counts = rows(lake, f"select n from fingerprints where {OWN} and x_variable = 'Wind'")
    read = []
    for _ in counts:
        read.append(int(tip(page)["Judged timesteps"].replace(",", "")))
        page.keyboard.press("ArrowRight")
    assert sorted(read) == sorted(n for (n,) in counts)
    top = page.inner_text("#tip b")
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#tip b") != top
    page.keyboard.press("Escape")
    assert page.is_hidden("#tip")

    go_to(page, "Sites")
    page.focus("#map")
    page.keyboard.press("Home")
    towers = []
    for _ in range(5):
        towers.append(page.inner_text("#tip b"))
        page.keyboard.press("ArrowRight")
    query = "select site from sites where longitude is not null order by longitude"
    assert towers == [site for (site,) in rows(lake, query)]
    page.keyboard.press("Enter")
    assert (page.input_value("#choose-site"), focused(page)) == (towers[-1], "site-detail")


def test_focus_outlasts_a_choice(open_report, lake):
    page = open_report(lake)
    presses = [
        ("#choose-flux", "ArrowDown", "choose-flux"),
        ("nav a:text('Fingerprints')", "Enter", "Fingerprints"),
        (".pairs button:has-text('Wind')", "Enter", "Wind, VPD"),
        ("nav a:text('Sites')", "Enter", "Sites"),
        ("#site-models button:has-text('Zebra-2')", "Enter", "Zebra-2"),
    ]
    for selector, key, name in presses:
        before = page.url
        page.press(selector, key)
        page.wait_for_url(lambda url, before=before: url != before)
        assert focused(page) == name
    page.press("#site-table th:has-text('Site') button", "Enter")
    assert focused(page) == "Site"


def test_a_phone_shows_names_and_closes_tooltips(open_report, lake):
    page = open_report(lake, PHONE)
    assert too_wide_for_a_phone(page) == []

    go_to(page, "Sites")
    page.eval_on_selector("#site-table-frame", "frame => frame.scrollTo(9999, 0)")
    first, last = (page.locator(f"#site-table td:{end}-child").first for end in ("first", "last"))
    assert 0 < first.bounding_box()["x"] < last.bounding_box()["x"] < 360
    assert min(text.bounding_box()["height"] for text in page.locator("#map .place").all()) >= 12

    go_to(page, "Fingerprints")
    for elsewhere in ("#fingerprints h2", "#tip"):
        page.locator("#heatmap .pixel").nth(5).tap(force=True)
        assert "Loss ratio" in tip(page)
        place = page.locator("#tip").bounding_box()
        assert 0 <= place["x"] <= 360 - place["width"]
        page.tap(elsewhere)
        assert page.is_hidden("#tip")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_dark_setting(open_report, lake, scheme):
    page = open_report(lake, {"color_scheme": scheme})
    ink, paper = (
        int(re.search(r"\d+", page.evaluate(f"getComputedStyle(document.body).{key}"))[0])
        for key in ("color", "backgroundColor")
    )
    assert (ink - paper if scheme == "dark" else paper - ink) > 180
