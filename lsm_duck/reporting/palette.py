"""The colours and their classes, for figures and the report alike. It imports no matplotlib."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from lsm_duck.core.variables import FLUXES, display_unit

# A pixel with fewer judged timesteps is marked as thin: its ratio is mostly noise.
THIN_TIMESTEPS = 30
# For models and controls (Okabe and Ito's set without its yellow and black, and a violet).
SERIES_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#8655c2")
# The parts of an error budget: time scales from slow to fast, and then the two of energy.
BUDGET_COLOURS = {
    "bias": "#332288", "seasonal": "#0072b2", "daily": "#56b4e9", "diurnal": "#e69f00",
    "rest": "#bbbbbb", "available": "#cc79a7", "partition": "#009e73",
}  # fmt: skip

# After ColorBrewer's RdYlBu. Each side darkens away from yellow, so order survives without hue.
LOSS_COLOURS = ("#3a67ae", "#9ccae1", "#fff0a0", "#fdb863", "#ee7142", "#c22a26", "#67001f")
# ColorBrewer's RdBu and PuOr. An error's sign is not a verdict, so it keeps clear of red and blue.
BETTER_TO_WORSE = (
    "#134b87", "#3783bb", "#87beda", "#cfe4ef", "#ffffff", "#fdd9c4", "#f19e7d", "#ce5146",
    "#8e0d25",
)  # fmt: skip
_LOW_TO_HIGH = (
    "#3a0f63", "#66499c", "#9280c8", "#c4b8f0", "#ffffff", "#fedfa6", "#f9b158", "#d5790f",
    "#8a4207",
)  # fmt: skip
# Magma, from light to dark.
_FEW_TO_MANY = (
    "#fcf3a8", "#feb078", "#f7705c", "#d3436e", "#982d80", "#5f187f", "#2c115f", "#06051a",
)  # fmt: skip


class Scale(NamedTuple):
    """Classes of a value. They are fixed, so that models and lakes compare."""

    title: str
    # One more than there are colours. A value on a break belongs to the class above it, as in a
    # filter. The outer breaks may be infinite, and only the inner ones decide a class.
    breaks: tuple[float, ...]
    colours: tuple[str, ...]
    # For classes of whole numbers: a label for each, in place of the breaks.
    labels: tuple[str, ...] = ()


def _signed(title: str, sizes: Sequence[float], colours: tuple[str, ...]) -> Scale:
    return Scale(title, (-inf, *(-size for size in sizes[::-1]), *sizes, inf), colours)


# The loss-ratio paper's. Blue wins, yellow is what an equal of three best models would get.
LOSS_RATIO = Scale("Loss ratio (%)", (0, 5, 20, 30, 50, 80, 95, 100), LOSS_COLOURS)
LOSS_RATIO_CHANGE = _signed("Change in loss ratio (points)", (2, 10, 25, 50), BETTER_TO_WORSE)
CORRELATION = Scale(
    "Correlation", (-1, -0.7, -0.5, -0.3, -0.1, 0.1, 0.3, 0.5, 0.7, 1), _LOW_TO_HIGH
)
TIMESTEPS = Scale(
    "Timesteps (% of all)",
    (0, 0.001, 0.01, 0.1, 1, 100),
    ("#a5dc8c", "#62bb6e", "#2c9449", "#036b35", "#003318"),
)
SITES = Scale(
    "Contributing sites",
    (1, 2, 3, 5, 10, 20, 50, 100, inf),
    _FEW_TO_MANY,
    ("1", "2", "3–4", "5–9", "10–19", "20–49", "50–99", "100+"),
)
COUNTS = Scale(
    "Timesteps",
    (1, 10, 100, 1000, 10_000, 100_000, inf),
    _FEW_TO_MANY[:6],
    ("1–9", "10–99", "100–999", "1,000–9,999", "10,000–99,999", "100,000+"),
)
INMV = Scale("iNMV", (-inf, 0, 0.5, 1, inf), LOSS_COLOURS[:4])
# The report's map splits the last class of iNMV into these, by the values that it has to show.
BEYOND_BENCHMARKS = LOSS_COLOURS[3:]


def mean_error(flux: str) -> Scale:
    title = f"Mean error, model − tower ({display_unit(flux).label})"
    return _signed(title, [FLUXES[flux].small_error * n for n in (1, 4, 10, 20)], _LOW_TO_HIGH)


def error_change(flux: str) -> Scale:
    title = f"Change in mean absolute error ({display_unit(flux).label})"
    sizes = [FLUXES[flux].small_error * n for n in (0.2, 1, 4, 10)]
    return _signed(title, sizes, BETTER_TO_WORSE)


def excess_error(flux: str) -> Scale:
    title = f"Absolute error, model − best models ({display_unit(flux).label})"
    sizes = [FLUXES[flux].small_error * n for n in (0.4, 2, 5, 10)]
    return _signed(title, sizes, BETTER_TO_WORSE)
