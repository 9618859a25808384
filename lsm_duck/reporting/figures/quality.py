"""Histograms of how much of each site's record was measured."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from lsm_duck.core.variables import FORCING
from lsm_duck.reporting.figures.page import MARGIN, Box, Page, in_rows
from lsm_duck.reporting.figures.source import Sheet, Source, split
from lsm_duck.reporting.figures.styles import few_ticks
from lsm_duck.reporting.palette import SERIES_COLOURS

LEFT, WIDTH, HEIGHT, GAP = 0.6, 1.15, 0.9, 0.22
CLASSES = 10


def data_quality(source: Source) -> Iterator[Sheet]:
    counts = source.query("data_quality", classes=CLASSES)
    if len(counts):
        draw = partial(_draw, counts=counts, variables=[*FORCING, *source.fluxes, "all"])
        yield Sheet((), "Share of timesteps that were measured", draw)


def _draw(page: Page, counts: pl.DataFrame, variables: list[str]) -> None:
    rows = in_rows(variables, 5)
    page.begin(LEFT + len(rows[0]) * (WIDTH + GAP))
    by_variable, tallest = split(counts, "variable"), counts["sites"].to_numpy().max()
    for row in rows:
        page.y += 0.18
        for column, variable in enumerate(row):
            box = Box(LEFT + column * (WIDTH + GAP), page.y, WIDTH, HEIGHT)
            page.heading(box, "all at once" if variable == "all" else variable)
            if (own := by_variable(variable)).is_empty():
                page.missing(box, "at no site")
                continue
            sites = np.zeros(CLASSES)
            sites[own["class"].to_numpy()] = own["sites"].to_numpy()
            axes = page.axes(box)
            axes.stairs(sites, np.linspace(0, 100, CLASSES + 1), fill=True, color=SERIES_COLOURS[1])
            axes.set(xlim=(0, 100), ylim=(0, 1.05 * tallest), xticks=(0, 50, 100))
            few_ticks(axes, "y", 3, integer=True)
            axes.yaxis.set_visible(column == 0 or by_variable(row[column - 1]).is_empty())
        page.side_label(MARGIN + 0.05, box, "Sites")
        page.y += HEIGHT + 0.25
    page.text(page.width / 2, page.y + 0.03, "Measured timesteps (% of the record)", ha="center")
    page.y += 0.2
    page.caption("The other timesteps are gap-filled or missing. A value with no flag is measured.")
