"""From files to the catalog's paths for them."""

import os
import re
from pathlib import Path

from lsm_duck.catalog.discovery import files_by_site
from lsm_duck.catalog.patterns import Disk
from lsm_duck.catalog.spec import SITE, Source
from lsm_duck.cli.survey.files import DATES, Candidate

# A site's code in FLUXNET and its regional networks, such as DK-Fou or US-xBR.
SITE_CODE = re.compile(r"(?<![A-Za-z0-9])[A-Z]{2}-[A-Zx][A-Za-z0-9]{2,}")
_NETWORKS = r"(?i:FLUXNET2015|LaThuile|OzFlux)"

FilesBySite = dict[str, list[Candidate]]


def written(root: Path, path: Path) -> str:
    """The path from the catalog's folder, unless the file lies far from it."""
    relative = Path(os.path.relpath(path, root))
    return (path if relative.parts[:3] == ("..",) * 3 else relative).as_posix()


def literal(root: Path, path: Path) -> str:
    return re.sub(r"([*?\[])", r"[\1]", written(root, path))


def as_word(site: str) -> str:
    """An expression for a site's name within a path, where DK_Fou and dkfou are DK-Fou too."""
    spellings = "[-_]?".join(map(re.escape, site.split("-")))
    return rf"(?<![A-Za-z0-9])(?i:{spellings})(?:(?![A-Za-z0-9])|(?=[A-Z][a-z]{{2}}|{DATES}))"


def template(root: Path, file: Candidate, site: str, digit_for_digit: bool = False) -> str:
    """The file's path, with what varies within one run masked: site, dates and variables."""
    *folders, name = literal(root, file.path).split("/")
    if site:
        name = re.sub(as_word(site), SITE, name)
        # The first {site} in a tower's path gives its name, which a folder must not respell.
        folders = [
            re.sub(as_word(site), SITE, folder) if site in folder or SITE not in name else folder
            for folder in folders
        ]

    def masked(part: str) -> str:
        part = re.sub(_NETWORKS, "*", part)
        return re.sub(
            DATES, lambda d: re.sub(r"\d", "[0-9]", d[0]) if digit_for_digit else "*", part
        )

    if not digit_for_digit:
        for variable in (*file.fluxes, *file.fluxes.values()):
            name = re.sub(rf"(?i)(?<![^\W_]){re.escape(variable)}(?![^\W_])", "*", name)
    # A folder such as `run_2019` names a run; only a site's folder or a bare year varies.
    folders = [masked(f) if SITE in f or re.fullmatch(r"\d{4}", f) else f for f in folders]
    return re.sub(r"\*(?:[-_.]?\*)+", "*", "/".join((*folders, masked(name))))


def source_for(disk: Disk, files: FilesBySite, sites: list[str]) -> Source:
    """Paths that give each of the towers' `sites` these files and no others.

    Patterns are tried against the disk. A site at which they go wrong gets its files by name.
    """
    options = []
    for digit_for_digit in (False, True):
        patterns = {template(disk.root, f, s, digit_for_digit) for s in files for f in files[s]}
        options.append(sorted(p for p in patterns if SITE in p and disk.match(p, sites)))
    sources = [_completed(disk, patterns, files, sites) for patterns in (*options, [])]
    return min(filter(None, sources), key=lambda source: len(source.sites))


def _completed(
    disk: Disk, patterns: list[str], files: FilesBySite, sites: list[str]
) -> Source | None:
    """None if the patterns would give files to a site that should have none."""
    matched = files_by_site(disk, Source(tuple(patterns)), sites)
    if matched.keys() - files.keys():
        return None
    own = {
        site: {"paths": tuple(literal(disk.root, file.path) for file in wanted)}
        for site, wanted in files.items()
        if {os.path.normpath(path) for path in matched.get(site, ())}
        != {str(file.path) for file in wanted}
    }
    return Source(tuple(patterns) if len(own) < len(files) else (), sites=own)
