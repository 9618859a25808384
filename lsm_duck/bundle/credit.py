"""The terms and citation of the towers' data, as far as their files tell."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from lsm_duck.ingest.products import PRODUCTS

PLUMBER2 = (
    "These files are named and licensed as PLUMBER2's are. Cite Ukkola, Abramowitz and "
    "De Kauwe (2022), doi:10.5194/essd-14-449-2022, and acknowledge the source network."
)
SYNTHETIC = "These towers are synthetic: nothing was observed, and there is nothing to cite."
UNKNOWN = "The files give no citation. Ask whoever provided them how to credit the data."
NO_LICENCE = "none stated in the files; ask before passing the data on"

_PLUMBER2_FILE = re.compile(r".+_\d{4}-\d{4}_(FLUXNET2015|LaThuile|OzFlux)_(Met|Flux)\.nc")
_PLUMBER2_LICENCE = "creativecommons.org/licenses/by/4.0"
_PRODUCTS = {(product.name, product.licence): product for product in PRODUCTS}


class Credit(NamedTuple):
    source: str
    licence: str
    citation: str
    sites: list[str]


def credits(sites: Iterable[dict[str, Any]], inputs: Iterable[dict[str, Any]]) -> list[Credit]:
    """From the rows of those two tables: the sites, grouped by what can be said of them."""
    files, groups = defaultdict(list), defaultdict(list)
    for row in inputs:
        if row["model"] is None:
            files[row["site"]].append(row["file"])
    for row in sites:
        source, licence = row["source"] or "not stated", row["licence"]
        if source == "synthetic":
            terms = licence or "none stated", SYNTHETIC
        elif product := _PRODUCTS.get((source, licence)):
            terms = licence, product.citation
        else:
            is_plumber2 = _is_plumber2(files[row["site"]], licence or "")
            terms = licence or NO_LICENCE, PLUMBER2 if is_plumber2 else UNKNOWN
        groups[source, *terms].append(row["site"])
    return [Credit(*key, names) for key, names in sorted(groups.items())]


def _is_plumber2(files: list[str], licence: str) -> bool:
    """The network alone does not tell: FLUXNET2015 and OzFlux publish their own files too."""
    return (
        bool(files) and all(map(_PLUMBER2_FILE.fullmatch, files)) and _PLUMBER2_LICENCE in licence
    )
