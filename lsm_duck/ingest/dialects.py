"""What other people call our variables and units. To teach ingest a new name, add it here."""

# For each variable, in order of preference and in any letter case: a name, or a signed sum.
ALIASES = {
    "Qle": (
        "Qle", "hfls", "latent_heat", "f_lfevpa", "EFLX_LH_TOT", "FCEV + FCTR + FGEV", "fluxlat",
        "latent_heat_flux", "LE", "LH",
    ),
    "Qh": (
        "Qh", "hfss", "ftl_gb", "f_fsena", "FSH", "fluxsens", "sensible_heat",
        "sensible_heat_flux", "HFX", "H",
    ),
    "NEE": ("NEE", "FCO2", "-nep"),
    "SWdown": ("SWdown", "rsds", "FSDS", "f_xy_solarin", "sw_down", "SW_IN"),
    "LWdown": ("LWdown", "rlds", "FLDS", "lw_down", "LW_IN"),
    "Tair": ("Tair", "tas", "TBOT"),
    "Qair": ("Qair", "huss", "QBOT"),
    "VPD": ("VPD",),
    "RH": ("RH", "hurs"),
    "Precip": ("Precip", "Rainf + Snowf", "Rainf", "pr"),
    "Wind": ("Wind", "sfcWind"),
    "Wind_N": ("Wind_N", "vas"),
    "Wind_E": ("Wind_E", "uas"),
    "Psurf": ("Psurf", "ps", "PBOT"),
    "CO2air": ("CO2air", "CO2"),
    "LAI": ("LAI",),
    "Rnet": ("Rnet", "NETRAD"),
    "Qle_cor": ("Qle_cor",),
    "Qh_cor": ("Qh_cor",),
}  # fmt: skip

# CF standard names, tried where no alias is present. NEE has none: PLUMBER2's contradicts its data.
STANDARD_NAMES = {
    "Qle": ("surface_upward_latent_heat_flux", "surface_downward_latent_heat_flux"),
    "Qh": ("surface_upward_sensible_heat_flux", "surface_downward_sensible_heat_flux"),
}

# Variables that are measured like another.
SAME_UNITS = {"Wind_N": "Wind", "Wind_E": "Wind", "Rnet": "Qh", "Qle_cor": "Qle", "Qh_cor": "Qh"}

FLAG_SUFFIXES = ("_qc", "_flag")
TIME_NAMES = (
    "time", "t", "time_counter", "tstep", "times", "timestamp_start", "timestamp_end",
    "timestamp", "datetime", "date_time", "date",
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

# For each variable, the kinds of unit that it may come in, and what one of each is in ours.
_ENERGY = {"W/m2": 1.0, "J/m2/s": 1.0}
UNIT_KINDS = {
    "SWdown": _ENERGY, "LWdown": _ENERGY, "Qle": _ENERGY, "Qh": _ENERGY,
    "NEE": {
        "umol/m2/s": 1.0, "umol CO2/m2/s": 1.0, "umol C/m2/s": 1.0,
        "g C/m2/s": 1e6 / 12.011, "g CO2/m2/s": 1e6 / 44.009,
    },
    "Precip": {"kg/m2/s": 1.0, "mm/s": 1.0},
    "Wind": {"m/s": 1.0},
    "Psurf": {"Pa": 1.0},
    "VPD": {"hPa": 1.0},
    "Qair": {"kg/kg": 1.0},
    "CO2air": {"umol/mol": 1.0},
    "LAI": {"m2/m2": 1.0},
}  # fmt: skip

# Units that are not made of such words, in lower case without spaces: (factor, offset).
_SAME, _CELSIUS = (1.0, 0.0), (1.0, 273.15)
_NO_UNIT = ("1", "-", "none", "unitless", "dimensionless", "fraction")
NAMED_UNITS: dict[str, dict[str, tuple[float, float]]] = {
    "Tair": dict.fromkeys(("k", "kelvin", "degk", "degreesk"), _SAME)
    | dict.fromkeys(("c", "°c", "degc", "degreec", "degreesc", "celsius"), _CELSIUS)
    | dict.fromkeys(("degreecelsius", "degreescelsius"), _CELSIUS),
    "RH": {"%": _SAME, "percent": _SAME} | dict.fromkeys(_NO_UNIT, (100.0, 0.0)),
    "CO2air": dict.fromkeys(("ppm", "ppmv", "1e-6"), _SAME),
    "Qair": dict.fromkeys(_NO_UNIT, _SAME),
    "LAI": dict.fromkeys(_NO_UNIT, _SAME),
}

NETWORKS = ("FLUXNET2015", "LaThuile", "OzFlux", "PALS", "Urban-PLUMBER", "synthetic")
# The flags that mean "measured", by network and variable, where that is not 0 alone.
MEASURED_FLAGS: dict[str, dict[str, tuple[float, ...]]] = {
    "OzFlux": {"*": (0, 10)},
    "LaThuile": {"NEE": (1, 2)},
    "PALS": {"*": (1,)},
}
END_STAMPED_NETWORKS = ("PALS", "Urban-PLUMBER")
