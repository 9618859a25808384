"""Plain text for a terminal."""

import textwrap
from collections.abc import Sequence
from typing import TypeVar

WIDTH = 100
# The least room that `fit_table` leaves for names.
NAME_WIDTH = 10

T = TypeVar("T")
# A table's cells, or a line of text between its rows.
Row = list[str] | str

SCORE_MEANING = (
    "iNMV, the independent normalised metric value, is 0 at the best benchmark and 1 at the worst."
)
LIKE_FOR_LIKE_MEANING = "Like for like scores the benchmarks on the kept timesteps too."
CONTROLS_MEANING = (
    "A loss-ratio filter drops the weather in which the model did worst, which flatters almost any "
    "model. Three controls, each of them a score, show how much of that gain is real. "
    f"{LIKE_FOR_LIKE_MEANING} Shuffled mixes up the weather at random, so its gain is pure luck. "
    "Held out chooses the filter on other weeks."
)


def printable(text: str) -> str:
    """Names and attributes come from files, and must not steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def number(value: float | None, digits: int = 2, unit: str = "") -> str:
    return "-" if value is None else f"{value:z{form_of(value, digits)}}{unit}"


def form_of(value: float, digits: int) -> str:
    """A run that blew up would otherwise fill a line with one number."""
    return f",.{digits}f" if abs(value) < 1e12 else ".1e"


def percent(share: float, digits: int = 0) -> str:
    """Only none is 0 % and only all is 100 %. What would round to them gets two decimals."""
    if round(share, 9) in (0, 100):
        return f"{share:z.0f} %"
    if round(share, digits) in (0, 100):
        return f"{min(max(round(share, 2), 0.01), 99.99):g} %"
    return f"{share:.{digits}f} %"


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns are aligned left, the others right."""
    lines = [[printable(cell) for cell in line] for line in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    )


def wrap(text: str, indent: str = "") -> str:
    """A number stays on one line with its per cent sign."""
    text = printable(text).replace(" %", "\N{NO-BREAK SPACE}%")
    lines = textwrap.fill(text, WIDTH, subsequent_indent=indent, break_on_hyphens=False)
    return lines.replace("\N{NO-BREAK SPACE}", " ")


def first_and_last(rows: Sequence[T], most: int) -> list[T | str]:
    """The first rows and the last one, with a line for those between them."""
    if (more := len(rows) - most) < 2:
        return list(rows)
    return [*rows[: most - 1], f"    ({more} more)", rows[-1]]


def fit_table(header: Sequence[str], rows: Sequence[Row], left: int = 1) -> str:
    """A `text_table` within `WIDTH`. The last of its `left` columns holds names.

    A name that is too long gets a line of its own, and columns that still do not fit go below.
    """
    cells = [row for row in rows if not isinstance(row, str)]
    widths = [max(len(printable(c)) for c in each) + 2 for each in zip(header, *cells, strict=True)]
    name = left - 1
    room = WIDTH - sum(widths[:name])
    end = len(header)
    while end > left + 1 and sum(widths[left:end]) + min(widths[name] - 2, NAME_WIDTH) > room:
        end -= 1
    room -= sum(widths[left:end])
    short = [
        [*row[:name], row[name] * (len(printable(row[name])) <= room), *row[left:end]]
        for row in cells
    ]
    head, *body = text_table(header[:end], short, left).split("\n")
    lines, margin = [head], sum(widths[:name])
    for row in rows:
        if isinstance(row, str):
            lines.append(wrap(row, " " * (len(row) - len(row.lstrip()))))
        elif len(printable(row[name])) <= room:
            lines.append(body.pop(0))
        else:
            line = body.pop(0)
            lines.append(wrap(line[:margin].ljust(margin) + row[name], " " * margin))
            lines.append(" " * margin + line[margin:])
    if end < len(header):
        rest = [[*row[:left], *row[end:]] for row in cells if any(row[end:])]
        lines += ["", fit_table([*header[:left], *header[end:]], rest, left)]
    return "\n".join(lines)
