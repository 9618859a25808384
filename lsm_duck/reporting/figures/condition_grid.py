"""A condition, outlined on the fingerprints of its own drivers."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lsm_duck.core.variables import display_unit
from lsm_duck.reporting import palette, wording
from lsm_duck.reporting.figures.canvas import Sheet, sentences
from lsm_duck.reporting.figures.pixel_grid import (
    STRIP,
    DriverAxis,
    PixelColumn,
    draw_grid,
    grid_caption,
)
from lsm_duck.reporting.figures.request import PlotRequest, split
from lsm_duck.reporting.figures.styles import short_number

KEYS = "model", "flux"
# A rare condition is stretched to about this share of an axis, or its outline would hide it.
LEAST_OUTLINED = 0.25


class BinAxis(DriverAxis):
    """A condition's bins follow the spread of the timesteps, so they are placed by number."""

    def __init__(
        self, variable: str, side: str, pixels: pl.DataFrame, bounds: pl.DataFrame
    ) -> None:
        super().__init__(variable, side, pixels)
        own = pixels.filter(pl.col(f"{side}_variable") == variable).drop_nulls(f"{side}_bin")
        bins = sorted({*own.select(f"{side}_{part}" for part in ("bin", "low", "high")).rows()})
        numbers = np.arange(bins[0][0], bins[-1][0] + 2)
        # Bin 3 lies between the edges numbered 3 and 4.
        edges = {number + step: ends[step] for number, *ends in bins for step in (0, 1)}
        self._edges = {number: edge for number, edge in edges.items() if edge is not None}
        self._thresholds: list[int] = []
        self._numbers, self._places = numbers, np.linspace(0, 1, len(numbers))
        for low, high in bounds.filter(driver=variable)["low", "high"].rows():
            self._thresholds = [at for at, edge in self._edges.items() if edge in (low, high)]
            inside = [
                number
                for number, start, stop in bins
                if (low is None or (start is not None and start >= low))
                and (high is None or (stop is not None and stop <= high))
            ]
            stretch = max(1, LEAST_OUTLINED * len(numbers) / len(inside))
            places = np.cumsum([0, *np.where(np.isin(numbers[:-1], inside), stretch, 1)])
            self._places = places / places[-1]
            self.outline = tuple(self._share(np.array([inside[0], inside[-1] + 1])))

    def _share(self, values: NDArray) -> NDArray:
        return self.start + (1 - self.start) * np.interp(values, self._numbers, self._places)

    def edges(self, pixels: pl.DataFrame) -> tuple[NDArray, NDArray]:
        bins = pixels[f"{self._side}_bin"].cast(float).to_numpy()
        return np.nan_to_num(self._share(bins)), np.nan_to_num(self._share(bins + 1), nan=STRIP)

    def _marks(self, most: int) -> list[tuple[float, str]]:
        """The thresholds, and other edges that keep their distance."""
        shares = dict(zip(self._edges, self._share(np.array(list(self._edges))), strict=True))
        marked: list[int] = []
        for number in (*self._thresholds, *self._edges):
            if all(abs(shares[number] - shares[other]) >= 1 / most for other in marked):
                marked.append(number)
        unit = display_unit(self.variable)
        return [
            (shares[number], short_number(self._edges[number] * unit.scale + unit.offset))
            for number in sorted(marked)
        ]


def condition(request: PlotRequest) -> Iterator[Sheet]:
    conditions, bounds, fingerprints = (
        split(request.query("of_conditions", rows_of=table, models=request.evaluated), *KEYS)
        for table in ("conditions", "condition_bounds", "condition_fingerprints")
    )
    best = request.lake.roles["best"]
    for model, flux, rank in product(request.evaluated, request.fluxes, request.ranks):
        if (pixels := fingerprints(model, flux).filter(rank=rank)).is_empty():
            continue
        columns = [
            PixelColumn.of("Loss ratio", pixels, "loss_ratio", palette.LOSS_RATIO),
            PixelColumn.of("Excess", pixels, "excess", palette.excess_error(flux)),
            PixelColumn.of("Mean error", pixels, "mean_error", palette.mean_error(flux)),
        ]
        pairs = pixels["x_variable", "y_variable"].unique().sort(pl.all()).rows()
        limits, found = bounds(model, flux).filter(rank=rank), conditions(model, flux)
        words, inmv, fixed = found.filter(rank=rank)["words", "inmv", "inmv_if_fixed"].row(0)
        words = wording.with_minus_signs(words)
        states = [name for name in request.lake.states.get(model, ()) if name in limits["driver"]]
        caption = sentences(
            f"The black outline is condition {rank} of {model}'s {flux}: {words}.",
            wording.condition_sentences(found, rank),
            _worth(inmv, fixed),
            *(f"The driver {name} {wording.STATE_MEANING}" for name in states),
            wording.excess_meaning("absolute", best),
            wording.loss_meaning(best),
            "Each row shows two of the three drivers, and only the timesteps at which the third "
            "meets the condition." * (len(pairs) > 1),
            "The axes are not linear: they stretch where there are many timesteps, "
            "and inside a rare condition.",
            grid_caption(columns),
        )
        axis = partial(BinAxis, bounds=limits)
        draw = partial(draw_grid, columns=columns, pairs=pairs, axis=axis)
        yield Sheet((model, flux, str(rank)), f"{model}, {flux}: {words}", caption, draw)


def _worth(inmv: float | None, fixed: float | None) -> str:
    if fixed is None:
        return ""
    return wording.with_minus_signs(
        "If the model gave the mean of the best models there, its score (iNMV, the independent "
        f"normalised metric value; lower is better) would go from {inmv:z.2f} to {fixed:z.2f}."
    )
