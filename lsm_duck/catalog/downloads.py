"""The files of a network's download, told apart by their names."""

import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import TypeVar

Named = TypeVar("Named", bound=PurePath)

ZIP = ".zip"
# As in FLX_CH-Cha_FLUXNET2015_FULLSET_HH_2005-2020_beta-3.csv.
_NETWORK_AND_SITE = re.compile(r"[A-Z]+_([A-Z]{2}-[A-Za-z0-9]{3})_")
# The codes under which a BIF table of many sites is published.
_MANY_SITES = ("AA-Flx", "AA-Net")
_BIF = re.compile(r"(?i)(?![~.])(.*[_ -])?(BIF|SITEINFO)([_ -].*)?\.(csv|xlsx|zip)")
_SIDE_FILE = re.compile(r"_(DD|WW|MM|YY|ERA[I5]?|AUX[A-Z]*|[A-Z]*VARINFO)[_.]")


def site_code(name: str) -> str | None:
    found = _NETWORK_AND_SITE.match(name)
    return found[1] if found and found[1] not in _MANY_SITES else None


def is_bif(name: str) -> bool:
    """A BIF table holds sites' places and vegetation. ICOS calls it SITEINFO."""
    return bool(_BIF.fullmatch(name))


def is_side_file(name: str) -> bool:
    """What comes with a tower's record: its longer means, reanalysis and descriptions."""
    return is_bif(name) or bool(site_code(name) and _SIDE_FILE.search(name))


def bifs_among(files: Iterable[Named], sites: Iterable[str]) -> list[Named]:
    """Those that may describe a site that goes by these names: its own, then those of many."""
    own = {site.casefold() for site in sites}
    codes = {file: site_code(file.name) for file in sorted(files) if is_bif(file.name)}
    return [file for file, code in codes.items() if code and code.casefold() in own] + [
        file for file, code in codes.items() if not code
    ]
