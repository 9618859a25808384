"""The physical variables: name, unit and meaning, defined once."""

FLUXES = ("Qle", "Qh", "NEE")
FORCING = (
    "SWdown", "LWdown", "Tair", "Qair", "VPD", "RH", "Precip", "Wind", "Psurf", "CO2air", "LAI",
)  # fmt: skip

UNITS = {
    "SWdown": "W/m2",
    "LWdown": "W/m2",
    "Tair": "K",
    "Qair": "kg/kg",
    "VPD": "hPa",
    "RH": "%",
    "Precip": "kg/m2/s",
    "Wind": "m/s",
    "Psurf": "Pa",
    "CO2air": "ppm",
    "LAI": "m2/m2",
    "Qle": "W/m2",
    "Qh": "W/m2",
    "NEE": "umol/m2/s",
}

MEANINGS = {
    "SWdown": "Downward shortwave radiation",
    "LWdown": "Downward longwave radiation",
    "Tair": "Air temperature",
    "Qair": "Specific humidity",
    "VPD": "Vapour pressure deficit",
    "RH": "Relative humidity",
    "Precip": "Precipitation, rain and snow",
    "Wind": "Wind speed",
    "Psurf": "Surface air pressure",
    "CO2air": "CO2 mole fraction",
    "LAI": "Leaf area index",
    "Qle": "Latent heat flux, upward positive",
    "Qh": "Sensible heat flux, upward positive",
    "NEE": "Net ecosystem exchange of CO2, uptake negative",
}

# The loss-ratio paper's drivers and limits, fixed so that cells compare across builds.
PAPER_LIMITS = {
    "SWdown": (0.0, 1350.0),
    "LWdown": (0.0, 700.0),
    "Tair": (220.0, 325.0),
    "Qair": (0.0, 0.06),
    "VPD": (-1.0, 82.0),
    "Precip": (0.0, 0.05),
    "Wind": (0.0, 40.0),
    "LAI": (0.0, 6.5),
}
