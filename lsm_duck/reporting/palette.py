"""Colours and display units, shared by the figures and the report. It imports no matplotlib."""

from typing import NamedTuple

from lsm_duck.core.variables import UNITS

# The loss-ratio paper's classes, in %. A ratio on a break belongs to the class above, as in a
# filter. Blue wins, yellow is what an equal of three best models would get, and red loses.
LOSS_BREAKS = (0, 5, 20, 30, 50, 80, 95, 100)
# After ColorBrewer's RdYlBu. Each side darkens away from yellow, so order survives without hue.
LOSS_COLOURS = ("#3a67ae", "#9ccae1", "#fff0a0", "#fdb863", "#ee7142", "#c22a26", "#67001f")
# A pixel with fewer judged timesteps is marked as thin: its ratio is mostly noise.
THIN_TIMESTEPS = 30
# For models and controls (Okabe and Ito's set, without its yellow and black).
SERIES_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9")


class DisplayUnit(NamedTuple):
    """A shown value is the stored one × `scale` + `offset`."""

    label: str
    scale: float = 1.0
    offset: float = 0.0


_FRIENDLY = {
    "K": DisplayUnit("°C", offset=-273.15),
    "kg/kg": DisplayUnit("g/kg", 1000.0),
    "kg/m2/s": DisplayUnit("mm/h", 3600.0),
    "Pa": DisplayUnit("hPa", 0.01),
    "W/m2": DisplayUnit("W/m²"),
    "m2/m2": DisplayUnit("m²/m²"),
    "umol/m2/s": DisplayUnit("µmol/m²/s"),
}
DISPLAY_UNITS = {name: _FRIENDLY.get(unit, DisplayUnit(unit)) for name, unit in UNITS.items()}


def axis_label(variable: str) -> str:
    return f"{variable} ({DISPLAY_UNITS[variable].label})"
