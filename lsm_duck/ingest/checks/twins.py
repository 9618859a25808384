"""Towers that hold the same data under different names."""

from collections.abc import Mapping
from typing import Any

from lsm_duck.core.findings import Finding, finding
from lsm_duck.core.names import abridge


def judge_towers(infos: Mapping[str, Mapping[str, Any]]) -> list[Finding]:
    return [
        finding(
            "warning",
            f"The tower holds the same fluxes as {abridge(s for s in group if s != site)}, for a "
            "year or more. Exclude all but one, or they count twice.",
            site=site,
            cause="twins",
        )
        for group in identical_sites(infos)
        for site in group
    ]


def identical_sites(infos: Mapping[str, Mapping[str, Any]]) -> list[list[str]]:
    """Groups of sites that share all their fluxes, or a calendar year of one flux."""
    groups = {site: {site} for site in infos}
    holder: dict[str, str] = {}
    for site, info in infos.items():
        for digest in (info["fingerprint"], *info.get("year_digests", ())):
            other = holder.setdefault(digest, site)
            if other not in groups[site]:
                joined = groups[site] | groups[other]
                groups |= dict.fromkeys(joined, joined)
    return sorted(map(list, {tuple(sorted(g)) for g in groups.values() if len(g) > 1}))
