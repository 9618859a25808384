"""The land models that are known by their files, and what those files leave unsaid.

CABLE, Noah-MP, ecLand, JULES and CoLM are described from real output, and the others from their
documentation. The catalog overrides all of it, and the guards still judge the result.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatch

from lsm_duck.catalog.spec import Stamp, State


@dataclass(frozen=True)
class KnownModel:
    name: str
    # It is known by a global attribute that matches its pattern, or by having all these variables.
    attributes: Mapping[str, str] = field(default_factory=dict)
    variables: tuple[str, ...] = ()
    # Files that lie beside the output and are not part of it.
    not_output: tuple[str, ...] = ("*restart*",)
    # Its own name for one of our variables, tried before the usual ones.
    names: Mapping[str, str] = field(default_factory=dict)
    # By its own name, the attributes that a variable should have had.
    corrections: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # Fluxes that it writes under our name, but that are not what a tower measures, and why.
    unlike_towers: Mapping[str, str] = field(default_factory=dict)
    # The companion file in which it keeps a flux.
    companions: Mapping[str, str] = field(default_factory=dict)
    # The states that `init` proposes. Models share a name only where they share its unit.
    states: Mapping[str, State] = field(default_factory=dict)
    # How it stamps a step, and the hours by which its clock is ahead of UTC if it is not local.
    stamp: Stamp | None = None
    zone: float | None = None

    def holds_output(self, file_name: str) -> bool:
        return not any(fnmatch(file_name.lower(), pattern) for pattern in self.not_output)


_KG_OF_CO2 = {"units": "kg CO2 m-2 s-1"}


def _water(snow: str, **top_layer: str) -> dict[str, State]:
    """`snow` is in kg/m2. The top layer's water is `topsoil` in m3/m3, or `topsoil_mm`."""
    return {name: State(own, layer=1) for name, own in top_layer.items()} | {"snow": State(snow)}


KNOWN_MODELS = (
    KnownModel(
        "CABLE",
        attributes={"Source": "CABLE"},
        states=_water("SWE", topsoil="SoilMoist"),
        stamp="end",
    ),
    KnownModel(
        "Noah-MP",
        attributes={"TITLE": "HRLDAS"},
        not_output=("restart.*", "*.ldasin_domain*", "hrldas_setup*"),
        states=_water("SNEQV", topsoil="SOIL_M"),
        stamp="end",
        zone=0,
    ),
    KnownModel(
        "ecLand",
        attributes={"modelID": "ecLand|C?H-?TESSEL"},
        not_output=("*restart*", "o_fix*", "o_til*", "o_vty*"),
        names={"NEE": "CO2flux", "GPP": "Ag"},
        corrections=dict.fromkeys(("CO2flux", "Ag", "Reco"), _KG_OF_CO2),
        unlike_towers={"Qg": "it is not the flux into the soil that a tower measures"},
        companions=dict.fromkeys(("NEE", "GPP", "Reco"), "o_co2.nc"),
        states=_water("SWE", topsoil_mm="SoilMoist"),
    ),
    KnownModel(
        "JULES",
        attributes={"title": "JULES"},
        variables=("ftl_gb", "latent_heat"),
        not_output=("*.dump.*",),
        names={"Qg": "surf_ht_flux_gb"},
        corrections={"gpp_gb": {"units": "kg C m-2 s-1"}},
        states=_water("snow_mass_gb", topsoil_mm="smcl"),
    ),
    KnownModel(
        "CoLM",
        variables=("f_lfevpa", "f_fsena"),
        states=_water("f_scv", topsoil="f_h2osoi"),
    ),
    KnownModel(
        "CLM",
        attributes={"source": "Community (Land|Terrestrial)"},
        not_output=("*.r.*", "*.rh?.*"),
        states=_water("H2OSNO", topsoil="H2OSOI"),
        stamp="end",
    ),
    KnownModel(
        "ORCHIDEE",
        variables=("fluxlat", "fluxsens"),
        not_output=("*rest*",),
        states=_water("snow", topsoil_mm="mrsos"),
    ),
)


def recognise(attributes: Mapping[str, object], variables: Iterable[str]) -> KnownModel | None:
    held = set(variables)
    for model in KNOWN_MODELS:
        patterns = model.attributes.items()
        says_so = any(re.search(text, str(attributes.get(key, ""))) for key, text in patterns)
        if says_so or (model.variables and held.issuperset(model.variables)):
            return model
    return None
