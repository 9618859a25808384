"""The physical variables. Each is one record, which ingest, SQL, figures and the docs all read."""

from dataclasses import dataclass
from math import inf
from typing import Literal, NamedTuple

# In seconds.
HOUR = 3600
DAY = 24 * HOUR
# The metric `overlap` needs this many timesteps.
OVERLAP_MINIMUM = 1000


class DisplayUnit(NamedTuple):
    """A shown value is the stored one × `scale` + `offset`, to at most `decimals` decimals."""

    label: str
    decimals: int = 2
    scale: float = 1.0
    offset: float = 0.0


# By stored unit. Any other is shown as it is.
_DISPLAY_UNITS = {
    "K": DisplayUnit("°C", 1, offset=-273.15),
    "kg/kg": DisplayUnit("g/kg", 1, scale=1000.0),
    "kg/m2/s": DisplayUnit("mm/h", 2, scale=3600.0),
    "Pa": DisplayUnit("hPa", 0, scale=0.01),
    "hPa": DisplayUnit("hPa", 1),
    "W/m2": DisplayUnit("W/m²", 0),
    "m2/m2": DisplayUnit("m²/m²", 2),
    "umol/m2/s": DisplayUnit("µmol/m²/s", 1),
    "m/s": DisplayUnit("m/s", 1),
    "%": DisplayUnit("%", 0),
    "ppm": DisplayUnit("ppm", 0),
    "h": DisplayUnit("h", 1),
    "days": DisplayUnit("days", 1),
    "mm": DisplayUnit("mm", 0),
}


@dataclass(frozen=True)
class Variable:
    name: str
    unit: str
    meaning: str
    # What an instrument at a tower can read. A tower's values outside it are left out.
    possible: tuple[float, float]
    # What other people call it, in order of preference: a name, or a signed sum of names.
    aliases: tuple[str, ...] = ()

    @property
    def display_unit(self) -> DisplayUnit:
        return _DISPLAY_UNITS.get(self.unit, DisplayUnit(self.unit))


@dataclass(frozen=True, kw_only=True)
class Driver(Variable):
    # The range of its bins, fixed so that cells compare across builds. The weather's are those of
    # the loss-ratio paper.
    bin_limits: tuple[float, float] | None = None
    # The same for daily means, where those span much less.
    daily_limits: tuple[float, float] | None = None

    def limits(self, daily: bool) -> tuple[float, float] | None:
        return (self.daily_limits if daily else None) or self.bin_limits


@dataclass(frozen=True, kw_only=True)
class Flux(Variable):
    # The way in which a positive flux goes.
    positive: Literal["up", "down"]
    # Its CF standard names, with `{}` for upward or downward.
    standard_name: str | None = None
    # The flux that this one is partitioned from, and so is measured with.
    measured_with: str | None = None
    # What shows that a model has its sign right: agreement with each tower, agreement with most
    # towers (an honest model can run against one), or that it is never much below zero.
    sign_shown_by: Literal["each site", "all sites", "itself"] = "each site"
    # The smallest mean error that gets a colour. The other classes of error are multiples of it.
    small_error: float = 5.0


_ENERGY, _CARBON = "W/m2", "umol/m2/s"

_FLUXES = (
    Flux(
        "Qle", _ENERGY, "Latent heat flux, upward positive", (-900, 1500),
        ("hfls", "latent_heat", "f_lfevpa", "EFLX_LH_TOT", "FCEV + FCTR + FGEV", "fluxlat",
         "latent_heat_flux", "LE", "LH"),
        positive="up", standard_name="surface_{}_latent_heat_flux",
    ),
    Flux(
        "Qh", _ENERGY, "Sensible heat flux, upward positive", (-900, 1500),
        ("hfss", "ftl_gb", "f_fsena", "FSH", "fluxsens", "sensible_heat", "sensible_heat_flux",
         "HFX", "H"),
        positive="up", standard_name="surface_{}_sensible_heat_flux",
    ),
    # It has no standard name here, since PLUMBER2's contradicts its values.
    Flux(
        "NEE", _CARBON, "Net ecosystem exchange of CO2, uptake negative", (-200, 200),
        ("FCO2", "-nep"), positive="up", small_error=0.5,
        sign_shown_by="all sites",
    ),
    Flux(
        "GPP", _CARBON, "Gross primary production, uptake positive", (-100, 200),
        ("gpp_gb", "f_assim"), positive="down", measured_with="NEE", small_error=0.5,
        sign_shown_by="itself",
    ),
    Flux(
        "Reco", _CARBON, "Ecosystem respiration, release positive", (-50, 200),
        ("Resp", "TER", "AutoResp + HeteroResp", "f_respc"), positive="up", measured_with="NEE",
        small_error=0.5,
        sign_shown_by="itself",
    ),
    Flux(
        "Rnet", _ENERGY, "Net radiation, downward positive", (-600, 1500),
        ("NETRAD", "rad_net", "f_rnet", "SWnet + LWnet", "FSA - FIRA"),
        positive="down", standard_name="surface_net_{}_radiative_flux",
    ),
    Flux(
        "Qg", _ENERGY, "Ground heat flux, positive into the ground", (-900, 1500),
        ("GRDFLX", "FGR", "f_fgrnd", "hfdsl"),
        positive="down", standard_name="{}_heat_flux_in_soil",
        sign_shown_by="all sites",
    ),
    Flux(
        "SWup", _ENERGY, "Reflected shortwave radiation, upward positive", (-50, 1500),
        ("rsus", "FSR", "f_sr", "SW_OUT"), positive="up",
        sign_shown_by="itself",
    ),
    Flux(
        "LWup", _ENERGY, "Upward longwave radiation", (30, 1500),
        ("rlus", "FIRE", "f_olrg", "LW_OUT"), positive="up",
        sign_shown_by="itself",
    ),
)  # fmt: skip

_DRIVERS = (
    Driver(
        "SWdown", _ENERGY, "Downward shortwave radiation", (-50, 2000),
        ("rsds", "FSDS", "f_xy_solarin", "sw_down", "SW_IN", "SWFORC"), bin_limits=(0.0, 1350.0),
        daily_limits=(0.0, 500.0),
    ),
    Driver(
        "LWdown", _ENERGY, "Downward longwave radiation", (30, 800),
        ("rlds", "FLDS", "lw_down", "LW_IN"), bin_limits=(0.0, 700.0),
    ),
    Driver("Tair", "K", "Air temperature", (180, 340), ("tas", "TBOT"), bin_limits=(220.0, 325.0)),
    Driver(
        "Qair", "kg/kg", "Specific humidity", (-0.005, 0.15), ("huss", "QBOT"),
        bin_limits=(0.0, 0.06),
    ),
    Driver("VPD", "hPa", "Vapour pressure deficit", (-60, 200), bin_limits=(-1.0, 82.0)),
    Driver("RH", "%", "Relative humidity", (-5, 200), ("hurs",)),
    Driver(
        "Precip", "kg/m2/s", "Precipitation, rain and snow", (-1e-6, 0.2),
        ("Rainf + Snowf", "Rainf", "pr"), bin_limits=(0.0, 0.05), daily_limits=(0.0, 0.001),
    ),
    Driver(
        "Wind", "m/s", "Wind speed", (-0.5, 90), ("sfcWind",), bin_limits=(0.0, 40.0),
        daily_limits=(0.0, 20.0),
    ),
    Driver("Psurf", "Pa", "Surface air pressure", (45_000, 112_000), ("ps", "PBOT")),
    Driver("CO2air", "ppm", "CO2 mole fraction", (100, 2500), ("CO2",)),
    Driver("LAI", "m2/m2", "Leaf area index", (-0.5, 20), bin_limits=(0.0, 6.5)),
)  # fmt: skip

# Worked out for each site by sql/derived/defaults.sql.
_DERIVED = (
    # With the default bins, each half hour has one of its own.
    Driver("hour", "h", "Time of day at the step's start", (0, 24), bin_limits=(0.0, 25.0)),
    Driver(
        "season", "days", "Days since the winter solstice of the site's hemisphere", (0, 365),
        bin_limits=(0.0, 366.0),
    ),
    Driver("rain_30d", "mm", "Precipitation in the 30 days up to the end of the step", (0, inf)),
    Driver(
        "days_since_rain", "days", "Time since the last rain of 1 mm or more in 24 hours",
        (0, inf),
    ),
)  # fmt: skip

FLUXES = {flux.name: flux for flux in _FLUXES}
DRIVERS = {driver.name: driver for driver in _DRIVERS}
DERIVED = {driver.name: driver for driver in _DERIVED}
VARIABLES: dict[str, Variable] = {**DRIVERS, **DERIVED, **FLUXES}

# The name of a user's derived driver or state. It goes into SQL as it is.
OWN_NAME = r"[A-Za-z][A-Za-z0-9_]{0,59}"

DEFAULT_FLUXES = ("Qle", "Qh", "NEE")
HEAT = ("Qle", "Qh")
FORCING = tuple(DRIVERS)
UNITS = {name: variable.unit for name, variable in VARIABLES.items()}
MEANINGS = {name: variable.meaning for name, variable in VARIABLES.items()}
PAPER_LIMITS = {name: d.bin_limits for name, d in DRIVERS.items() if d.bin_limits}


def display_unit(name: str) -> DisplayUnit:
    """A user's own driver or state has no record: it is shown as it is stored, without a unit."""
    return VARIABLES[name].display_unit if name in VARIABLES else DisplayUnit("", 3)


def axis_label(name: str) -> str:
    unit = display_unit(name).label
    return f"{name} ({unit})" if unit else name
