import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from lsm_duck.cli import COMMANDS, main
from lsm_duck.lake.dictionary import tables_page
from tests.support.experiment import Experiment

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[ROOT / "docs" / page], re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_tables_page_is_current():
    assert PAGES[ROOT / "docs/tables.md"] == tables_page(), "run `make docs`"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    text = "\n".join(PAGES.values())
    assert f"lsm-duck {name}" in text
    options = [p.opts for p in main.get_command(None, name).params if p.opts[0].startswith("-")]
    assert [names for names in options if not any(f"{each}" in text for each in names)] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for path, text in PAGES.items():
        for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
            page = path.parent / target if target else path
            assert page.exists(), f"{path.name} links to {target}"
            assert not heading or heading in anchors(page), f"{path.name}: {target}#{heading}"
        assert path.name == "README.md" or f"docs/{path.name}" in PAGES[ROOT / "README.md"]


def test_the_files_that_the_architecture_names_exist():
    names = re.findall(r"`([\w/]+(?:\.py|\.sql|/))`", PAGES[ROOT / "docs/architecture.md"])
    folders = ROOT, ROOT / "lsm_duck", ROOT / "sql/analysis"
    lacking = {name for name in names if not any((each / name).exists() for each in folders)}
    # These lie in a lake, and in the folder of real data.
    assert lacking == {"_store/versions/", "data/", "reference/"}


def test_the_example_of_the_metric_functions_runs():
    names = {}
    exec(blocks("python.md", "python")[-1], names)
    assert names["error"] == names["suite"]["nme"] == 1


def test_the_examples_of_querying_and_building_run(tmp_path, in_process, monkeypatch):
    monkeypatch.chdir(Experiment(tmp_path, days=14).write().folder)
    lines = "".join(blocks("building.md", "sh") + blocks("querying.md", "sh")).splitlines()
    for line in lines:
        assert CliRunner().invoke(main, shlex.split(line)[1:]).exit_code == 0, line
    names = {}
    for code in (blocks("python.md", "python")[0], *blocks("querying.md", "python")):
        exec(code, names)
    assert (names["scores"].height, names["runs"].height) == (6 * 3, 6 * 5 * 672)
