import shutil

import pytest

import lsm_duck
from tests.bundle.experiment import full_lake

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


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a lake's report. The test fails on any console message, dialog or other request."""
    page, trouble, path = browser.new_page(), [], tmp_path / "report.html"
    for event in ("console", "pageerror", "dialog"):
        page.on(event, trouble.append)
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request))

    def open_(lake):
        page.goto(lsm_duck.report(lake=lake, output=path).as_uri())
        page.wait_for_selector("#provenance h2")
        return page

    yield open_
    page.close()
    assert not trouble
