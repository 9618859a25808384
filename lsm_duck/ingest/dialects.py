"""The words that files use for times, places, flags and units."""

from dataclasses import replace

from lsm_duck.core.variables import DRIVERS, FLUXES, VARIABLES, Variable

# What is read only to make another variable of.
_PARTS = (
    replace(DRIVERS["Wind"], name="Wind_N", aliases=("vas",), possible=(-90, 90)),
    replace(DRIVERS["Wind"], name="Wind_E", aliases=("uas",), possible=(-90, 90)),
    replace(FLUXES["Qle"], name="Qle_cor", aliases=(), standard_name=None),
    replace(FLUXES["Qh"], name="Qh_cor", aliases=(), standard_name=None),
)


def record_of(name: str) -> Variable:
    return VARIABLES.get(name) or next(part for part in _PARTS if part.name == name)


FLAG_SUFFIXES = ("_qc", "_flag")
TIME_NAMES = (
    "time", "t", "time_counter", "tstep", "times", "timestamp_start", "timestamp_end",
    "timestamp_middle", "timestamp", "datetime", "date_time", "date",
)  # fmt: skip
SITE_COLUMNS = ("site", "site_id", "site_code", "site_name", "sitename", "station")
PLACE_NAMES = {
    "latitude": ("latitude", "lat", "nav_lat"),
    "longitude": ("longitude", "lon", "nav_lon"),
    "canopy_height": ("canopy_height", "hc", "tree_mean_height"),
}

# Dimensions that hold places, as opposed to tiles of one place.
GRID_DIMENSIONS = (
    "x", "y", "lat", "lon", "latitude", "longitude", "land", "landpoint", "lndgrid", "gridcell",
    "site", "sites", "station", "point", "points", "south_north", "west_east",
)  # fmt: skip
TILE_WEIGHTS = ("patchfrac", "tile_frac", "tilefrac", "frac")
SUMMED_TILES = ("veget",)
# Patterns that tell a state's tiles from its layers.
TILE_DIMENSION = r"(?i)patch|tile|pft|veg|type"
LAYER_DIMENSION = r"(?i)soil|snow|lev|lay|depth|solth|^n?z"

# Taken as missing even where the file does not declare them. The last is NetCDF's own default.
FILL_VALUES = (-9999.0, -999.0, -99999.0, -1e20, -1e33, -1e36, 1e20, 1e36, 9.969209968386869e36)
MISSING_TEXT = ("", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "missing", "-")

SECONDS = {
    "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600,
    "d": 86400, "day": 86400,
}  # fmt: skip

# The words that units are made of: a size, and the base unit that it is a size of.
UNIT_WORDS: dict[str, tuple[float, str]] = {
    "w": (1, "W"), "watt": (1, "W"), "watts": (1, "W"), "kw": (1e3, "W"),
    "j": (1, "J"), "kj": (1e3, "J"), "mj": (1e6, "J"),
    "m": (1, "m"), "meter": (1, "m"), "metre": (1, "m"), "mm": (1e-3, "m"), "km": (1e3, "m"),
    "kg": (1, "kg"), "g": (1e-3, "kg"), "mg": (1e-6, "kg"), "ug": (1e-9, "kg"),
    "mol": (1, "mol"), "mmol": (1e-3, "mol"), "umol": (1e-6, "mol"), "micromol": (1e-6, "mol"),
    "mumol": (1e-6, "mol"), "umole": (1e-6, "mol"), "umoles": (1e-6, "mol"),
    "micromole": (1e-6, "mol"), "micromoles": (1e-6, "mol"),
    "pa": (1, "Pa"), "hpa": (100, "Pa"), "kpa": (1e3, "Pa"), "mb": (100, "Pa"), "mbar": (100, "Pa"),
    "c": (1, "C"), "carbon": (1, "C"), "co2": (1, "CO2"),
    "yr": (365.25 * 86400, "s"), "year": (365.25 * 86400, "s"),
    **{word: (seconds, "s") for word, seconds in SECONDS.items()},
}  # fmt: skip

# For each of our units, the others that a variable may come in, and what one of each is in ours.
EQUIVALENT_UNITS = {
    "W/m2": {"J/m2/s": 1.0},
    "umol/m2/s": {
        "umol CO2/m2/s": 1.0, "umol C/m2/s": 1.0,
        "g C/m2/s": 1e6 / 12.011, "g CO2/m2/s": 1e6 / 44.009,
    },
    "kg/m2/s": {"mm/s": 1.0},
    "ppm": {"umol/mol": 1.0, "umol CO2/mol": 1.0},
}  # fmt: skip

# Units that are not made of such words, in lower case without spaces: (factor, offset).
_SAME, _CELSIUS = (1.0, 0.0), (1.0, 273.15)
_NO_UNIT = ("1", "-", "none", "unitless", "dimensionless", "fraction")
NAMED_UNITS: dict[str, dict[str, tuple[float, float]]] = {
    "K": dict.fromkeys(("k", "kelvin", "degk", "degreesk"), _SAME)
    | dict.fromkeys(("c", "°c", "degc", "degreec", "degreesc", "celsius"), _CELSIUS)
    | dict.fromkeys(("degreecelsius", "degreescelsius"), _CELSIUS),
    "%": {"%": _SAME, "percent": _SAME} | dict.fromkeys(_NO_UNIT, (100.0, 0.0)),
    "ppm": dict.fromkeys(("ppm", "ppmv", "1e-6"), _SAME),
    "kg/kg": dict.fromkeys(_NO_UNIT, _SAME),
    "m2/m2": dict.fromkeys(_NO_UNIT, _SAME),
}

NETWORKS = ("FLUXNET2015", "LaThuile", "OzFlux", "PALS", "Urban-PLUMBER", "synthetic")
# The flags that mean "measured", by network and variable, where that is not 0 alone.
MEASURED_FLAGS: dict[str, dict[str, tuple[float, ...]]] = {
    "OzFlux": {"*": (0, 10)},
    "LaThuile": {"NEE": (1, 2)},
    "PALS": {"*": (1,)},
}
END_STAMPED_NETWORKS = ("PALS", "Urban-PLUMBER", "REddyProc")
