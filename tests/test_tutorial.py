"""The tutorial's commands are run, and everything that it quotes is checked against them."""

import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from lsm_duck.cli import main

PAGE = (Path(__file__).parent.parent / "docs/tutorial.md").read_text(encoding="utf-8")
CONSOLE = re.compile(r"```console\n(.*?)```", re.DOTALL)


def unwrapped(text):
    return " ".join(text.split())


def figures(text):
    return set(re.findall(r"(?<![\w.])\d+(?:\.\d+)?(?!\w)", text))


def test_the_commands_print_what_the_tutorial_shows(tmp_path, in_process, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for step in re.split(r"^\$ ", "".join(CONSOLE.findall(PAGE)), flags=re.MULTILINE)[1:]:
        command, shown = step.split("\n", 1)
        program, *arguments = shlex.split(command)
        if program == "cd":
            monkeypatch.chdir(*arguments)
            continue
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code == 0, (command, result.output)
        for passage in shown.split("...\n"):
            assert unwrapped(passage) in unwrapped(result.stdout), result.stdout
    assert len(list(Path("figures").glob("time_series_SY-Beech*.png"))) == 1


def test_the_text_quotes_only_figures_from_the_output_above_it():
    _, *parts = CONSOLE.split(PAGE)
    shown, texts = parts[::2], parts[1::2]
    assert figures("".join(texts)) >= {"2.55", "83.5", "28.6"}
    for output, text in zip(shown, texts, strict=True):
        # 0 and 1 are the ends of the scale of iNMV.
        assert figures(text) <= figures(output) | {"0", "1"}
