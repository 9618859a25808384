import shutil
from functools import cache
from urllib.parse import urlencode

import pytest

import lsm_duck
from tests.support.awkward_names import full_lake

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture(scope="session")
def lake(tmp_path_factory):
    return full_lake(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET.split())


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    @cache
    def written(lake, **options):
        return lsm_duck.report(lake, tmp_path_factory.mktemp("page") / "report.html", **options)

    return written


@pytest.fixture
def open_report(browser, report_of):
    """Opens a lake's report at an address. A console message, dialog or request fails."""
    pages, trouble = [], []

    def open_(lake, device=None, options=None, **choices):
        address = report_of(lake, **options or {}).as_uri()
        pages.append(page := browser.new_page(**device or {}))
        page.set_default_timeout(20_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, trouble.append)
        page.on("request", lambda request: request.url == address or trouble.append(request))
        page.goto(f"{address}#{urlencode(choices)}" if choices else address)
        page.wait_for_selector(".current h2")
        return page

    yield open_
    for page in pages:
        page.close()
    assert not trouble
