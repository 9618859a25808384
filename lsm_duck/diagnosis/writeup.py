"""Headings, paragraphs and tables, for a terminal, as Markdown or as HTML."""

import html
import re
from collections.abc import Sequence

from lsm_duck.core.text import printable, text_table, wrap

# An underscore inside a word has no meaning.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", html.escape(printable(text), quote=False))


class Writeup:
    """Whatever is added stays text in every form."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._markdown: list[str] = []
        self._html: list[str] = []

    def _add(self, text: str, markdown: str, tagged: str) -> None:
        self._text.append(text)
        self._markdown.append(markdown)
        self._html.append(tagged)

    def heading(self, level: int, words: str) -> None:
        shown = printable(words)
        rule = {1: "=", 2: "-"}.get(level)
        underlined = f"{shown}\n{rule * len(shown)}" if rule else shown
        self._add(underlined, f"{'#' * (level + 1)} {escaped(words)}", _tag(f"h{level + 1}", words))

    def paragraph(self, *sentences: str) -> None:
        words = " ".join(filter(None, sentences))
        self._add(wrap(words), escaped(words), _tag("p", words))

    def facts(self, facts: dict[str, str], sql: str) -> None:
        """`sql` is ours, not a user's, and is never wrapped, so that it can be copied."""
        width = max(map(len, facts)) + 2
        text = [wrap(f"  {name:{width}}{fact}", " " * (width + 2)) for name, fact in facts.items()]
        markdown = [f"- {escaped(name)}: {escaped(fact)}" for name, fact in facts.items()]
        self._add(
            "\n".join([*text, f"  {'SQL':{width}}{sql}"]),
            "\n".join([*markdown, f"- SQL: `{sql}`"]),
            _html_table([], [*facts.items(), ("SQL", sql)], "left"),
        )

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], fold: str = "") -> None:
        """With `fold`, Markdown hides the table under that title."""
        rule = [":--", *["--:"] * (len(header) - 1)]
        lines = [map(escaped, header), rule, *(map(escaped, row) for row in rows)]
        markdown = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        text = text_table(header, rows)
        if fold:
            markdown = (
                f"<details><summary>{html.escape(fold)}</summary>\n\n{markdown}\n\n</details>"
            )
            text = f"{fold}\n{text}"
        self._add(text, markdown, _tag("p", fold) * bool(fold) + _html_table(header, rows, "right"))

    def text(self) -> str:
        return "\n\n".join(self._text)

    def markdown(self) -> str:
        return "\n\n".join(self._markdown)

    def html(self) -> str:
        # The classes keep a notebook from taking dollar signs for mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(self._html)}</div>'


def _tag(name: str, text: str, align: str = "left") -> str:
    return f'<{name} style="text-align: {align}">{html.escape(printable(text))}</{name}>'


def _html_table(header: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> str:
    """`align` is for all columns but the first."""
    lines = (
        "".join(_tag(name, cell, align if place else "left") for place, cell in enumerate(line))
        for name, line in (("th", header), *(("td", row) for row in rows))
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines if line)}</table>"
