"""Plain text for a terminal."""

from collections.abc import Sequence

CONTROLS_MEANING = (
    "A loss-ratio filter drops timesteps by the errors that it then scores, so any model gains. "
    "Its controls are scores too, to set beside the unfiltered one. Like for like rescores the "
    "benchmarks on the kept timesteps, shuffled is the score that selection alone gives, and held "
    "out is the score when the filter is chosen on other weeks."
)


def printable(text: str) -> str:
    """Names and attributes come from files, and must not steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def number(value: float | None, digits: int = 2, unit: str = "") -> str:
    return "-" if value is None else f"{value:,.{digits}f}{unit}"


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
