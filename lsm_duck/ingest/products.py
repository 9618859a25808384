"""The networks' data products, known by the names of their files, and the terms of each."""

import re
from typing import NamedTuple

_CC_BY = "CC BY 4.0"
_ONEFLUX_PAPER = "Pastorello et al. (2020), doi:10.1038/s41597-020-0225-3"
_AMERIFLUX_FUNDING = "and acknowledge the U.S. Department of Energy's funding of AmeriFlux."


class Product(NamedTuple):
    name: str
    # How the names of its files begin.
    pattern: str
    licence: str
    citation: str


PRODUCTS = (
    Product(
        "Warm Winter 2020 or Drought 2018",
        r"FLX_.*_FLUXNET2015_.*_beta-",
        _CC_BY,
        "Cite the release by the DOI on its page at the ICOS Carbon Portal, and "
        f"{_ONEFLUX_PAPER}, for the processing.",
    ),
    Product(
        "FLUXNET2015",
        r"FLX_.*_FLUXNET2015_",
        f"{_CC_BY}, but a few sites are under the FLUXNET2015 Tier Two policy; check each site "
        "before passing its data on",
        f"Cite each site's FLUXNET2015 DOI, and {_ONEFLUX_PAPER}.",
    ),
    Product(
        "AmeriFlux BASE",
        r"AMF_.*_BASE",
        f"{_CC_BY} or the AmeriFlux Legacy Data Policy, by site; check each site before passing "
        "its data on",
        f"Cite each site's AmeriFlux BASE DOI, {_AMERIFLUX_FUNDING}",
    ),
    Product(
        "AmeriFlux FLUXNET",
        r"AMF_.*_FLUXNET_",
        _CC_BY,
        f"Cite each site's AmeriFlux FLUXNET DOI, {_AMERIFLUX_FUNDING}",
    ),
    Product(
        "FLUXNET",
        r"[A-Z]+_.*_FLUXNET_FLUXMET_",
        _CC_BY,
        "Cite each site's data product, with the acknowledgments that the data policy in its "
        "download asks for.",
    ),
    Product(
        "ICOS",
        r"ICOSETC_",
        _CC_BY,
        "Cite each site's data set as its page at the ICOS Carbon Portal gives it.",
    ),
)


def product_of(file_name: str) -> Product | None:
    return next((each for each in PRODUCTS if re.match(each.pattern, file_name)), None)
