"""The tables that the flux networks publish: the names, units and flags that each format fixes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lsm_duck.ingest.formats.lookup import fold

MISSING = (-9999.0, -6999.0)
# Precipitation is a total over the step.
PER_STEP = "mm"
# Names that show a table to be a tower's, since a land model would not write them.
INSTRUMENTS = r"USTAR.*|FC|WD|.+_\d+_\d+_\d+"
_ENERGY, _CARBON = "W/m2", "umol/m2/s"


class Stem(NamedTuple):
    """How the names of a variable's columns begin, and the units of all such columns."""

    variable: str
    units: str


@dataclass(frozen=True)
class TowerFormat:
    """Every text here is a regular expression, for a whole name in any letter case."""

    name: str
    # A table is in this format if it has a column for each of these.
    known_by: tuple[str, ...]
    # Of a variable's stems, the earlier is preferred.
    stems: Mapping[str, Stem]
    # What may follow a stem, in order of preference.
    endings: tuple[str, ...]
    # What follows a column's name in that of its flags, of which 0 means measured.
    flag_ending: str

    def columns_for(self, variable: str, names: Iterable[str]) -> list[str]:
        """In order of preference. With one stem and ending, the bare name and then by position."""
        stems = [text for text, stem in self.stems.items() if stem.variable == variable]
        named = [name for name in names if fold(name).startswith(tuple(map(fold, stems)))]
        return [
            name
            for ending in self.endings
            for stem in stems
            for name in sorted(named, key=_position)
            if _matches(stem + ending, name)
        ]

    def stem_of(self, name: str) -> Stem | None:
        fitting = (text for text in self.stems if _matches(f"{text}(_.*)?", name))
        return self.stems.get(max(fitting, key=len, default=""))


def _matches(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, fold(name), re.IGNORECASE))


def _position(name: str) -> tuple[list[int], int]:
    return [int(index) for index in re.findall(r"_(\d+)", fold(name))], len(name)


def is_gap_filled(name: str) -> bool:
    return _matches(r".+_F(_.*)?", name)


# AmeriFlux, ICOS and the European database share these names.
_STANDARD_STEMS = {
    "SW_IN": Stem("SWdown", _ENERGY),
    "LW_IN": Stem("LWdown", _ENERGY),
    "TA": Stem("Tair", "degC"),
    "VPD": Stem("VPD", "hPa"),
    "RH": Stem("RH", "%"),
    "P": Stem("Precip", PER_STEP),
    "WS": Stem("Wind", "m/s"),
    "PA": Stem("Psurf", "kPa"),
    "CO2": Stem("CO2air", "ppm"),
    "LE": Stem("Qle", _ENERGY),
    "H": Stem("Qh", _ENERGY),
    "LE_CORR": Stem("Qle_cor", _ENERGY),
    "H_CORR": Stem("Qh_cor", _ENERGY),
    "NEE": Stem("NEE", _CARBON),
    "FC": Stem("NEE", _CARBON),
    "GPP": Stem("GPP", _CARBON),
    "RECO": Stem("Reco", _CARBON),
    "NETRAD": Stem("Rnet", _ENERGY),
    "G": Stem("Qg", _ENERGY),
    "SW_OUT": Stem("SWup", _ENERGY),
    "LW_OUT": Stem("LWup", _ENERGY),
}
# A layer, or a horizontal, a vertical and a replicate index. A is the mean of the replicates.
_POSITION = r"(_\d+(_\d+_(\d+|A))?)?"

ONEFLUX = TowerFormat(
    "ONEFlux",
    known_by=("(LE|H|TA)_F_MDS|TA_F_QC|NEE_[VC]UT_REF",),
    stems=_STANDARD_STEMS,
    endings=(
        "_F", "_F_MDS", "(_NT)?_VUT_REF", "(_NT)?_CUT_REF", "_DT_VUT_REF", "_DT_CUT_REF", "",
    ),
    flag_ending="_QC",
)  # fmt: skip
REDDYPROC = TowerFormat(
    "REddyProc",
    known_by=("Rg(_f|_orig)?|.+_fqc",),
    stems=_STANDARD_STEMS
    | {
        "Rg": Stem("SWdown", _ENERGY),
        "Tair": Stem("Tair", "degC"),
        "Precip": Stem("Precip", PER_STEP),
        "Rn": Stem("Rnet", _ENERGY),
    },
    # uStar and U50 mark what was filtered by the estimated u* threshold, or by its median.
    endings=(
        "_(With)?uStar_f", "_U50_f", "_f", "_(With)?uStar", "_U50", "", "_orig", "_DT_uStar",
        "_DT_U50", "_DT",
    ),
    flag_ending="qc",
)  # fmt: skip
BASE = TowerFormat(
    "BASE",
    known_by=("TIMESTAMP_(START|END)", f"(TA|FC|USTAR)(_PI)?(_F)?{_POSITION}"),
    stems=_STANDARD_STEMS,
    endings=(f"(_PI)?{_POSITION}", f"(_PI)?_F{_POSITION}"),
    flag_ending="_QC",
)
# In order of preference, where a site has several.
FORMATS = (ONEFLUX, REDDYPROC, BASE)


def format_of(names: Sequence[str]) -> TowerFormat | None:
    for known in FORMATS:
        if all(first_match(sign, names) for sign in known.known_by):
            return known
    return None


def first_match(pattern: str, names: Iterable[str]) -> str | None:
    return next((name for name in names if _matches(pattern, name)), None)
