"""Which of the files that `init` found are towers' forcing and observed fluxes."""

import filecmp
import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from lsm_duck.catalog.downloads import ZIP
from lsm_duck.cli.survey.files import Candidate
from lsm_duck.cli.survey.paths import SITE_CODE, FilesBySite, template, written
from lsm_duck.core.errors import UserError

_SITE_ATTRIBUTES = ("site_code", "sitename", "Site_name", "PALS_dataset_name")
_ROLE_ONWARDS = r"(?i)(^|[_.-])(met|forcing|flux(es)?|obs\w*|(19|20)\d\d)([_.-].*|$)"
# As in REddyProc's Example_DETha98.txt.
_CODE_WITHOUT_HYPHEN = re.compile(r"(?<![A-Za-z])([A-Z]{2})_?([A-Z][a-z][a-z0-9])(?![a-z])")


@dataclass
class Towers:
    met: FilesBySite = field(default_factory=dict)
    flux: FilesBySite = field(default_factory=dict)


def choose_towers(root: Path, files: list[Candidate], named: list[Path]) -> Towers:
    """`named` are the --towers folders; a site that is in several is taken from the first.

    Fluxes count as observed only on evidence: the file shows that they were measured, or the
    user named its folder as the towers' and no file there shows more.
    """
    flagged = {file.found_in for file in files if file.measured}
    on_trust = set(named) - flagged
    by_site: FilesBySite = defaultdict(list)
    for file in files:
        observed = file.measured or file.found_in in on_trust
        if not file.problem and not file.model and (observed or not file.fluxes):
            by_site[tower_name(file)].append(file)
    towers = Towers()
    for site, own in sorted(by_site.items()):
        if any(file.has_forcing for file in own) and any(file.fluxes for file in own):
            towers.met[site], towers.flux[site] = _met_and_flux(root, site, own, named)
    if not towers.flux:
        unread = [file for file in files if file.problem and file.path.suffix.lower() == ZIP]
        if unread:
            raise UserError(
                f"Found no towers. {written(root, unread[0].path)} {unread[0].problem}."
            )
        raise UserError(
            f"Found no towers among {len(files):,} data files. A tower needs forcing (Tair and "
            "SWdown) and observed fluxes under one site's name, and fluxes count as observed if "
            "they have quality flags. If yours have none, or lie elsewhere, name their folders or "
            "files with --towers. `lsm-duck fetch` downloads the PLUMBER2 towers."
        )
    return towers


def tower_name(file: Candidate) -> str:
    """The site's name as the file's path spells it."""
    path = file.path
    stated = (str(file.facts.get(key, "")).removesuffix("Fluxnet") for key in _SITE_ATTRIBUTES)
    if name := next((name for name in stated if name and name in path.name), None):
        return name
    if code := SITE_CODE.search(path.name) or SITE_CODE.search(path.parent.name):
        return code[0]
    if "tower_format" in file.facts:
        if name := file.facts["site_code"]:
            return name
        if code := _CODE_WITHOUT_HYPHEN.search(path.name):
            return f"{code[1]}-{code[2]}"
    return re.sub(_ROLE_ONWARDS, "", path.stem) or path.parent.name


def _met_and_flux(
    root: Path, site: str, files: list[Candidate], named: list[Path]
) -> tuple[list[Candidate], list[Candidate]]:
    def place_in_line(file: Candidate) -> tuple[int, ...]:
        # PLUMBER2 has checked its towers, and a download that was unpacked may have been mended.
        kind = file.facts.get("tower_format", -1), file.path.suffix.lower() == ZIP
        return named.index(file.found_in) if named else 0, *kind, "SUBSET" in file.path.name

    def forcing_rank(file: Candidate) -> tuple[int, ...]:
        # Forcing in a file of its own is the gap-filled kind, and a model's copy lies further off.
        distance = len(Path(os.path.relpath(file.path, flux[0].path)).parts)
        return *place_in_line(file), not file.measured, bool(file.fluxes), distance

    with_fluxes, with_forcing = [f for f in files if f.fluxes], [f for f in files if f.has_forcing]
    flux = _best(root, site, "observed fluxes", with_fluxes, place_in_line)
    if "tower_format" in flux[0].facts and flux[0].has_forcing:
        return flux, flux
    return _best(root, site, "forcing", with_forcing, forcing_rank), flux


def _best(
    root: Path,
    site: str,
    what: str,
    files: list[Candidate],
    rank: Callable[[Candidate], tuple[int, ...]],
) -> list[Candidate]:
    """The set of like files that ranks first. A tie is refused, unless it is between copies."""
    alike: dict[str, list[Candidate]] = defaultdict(list)
    for file in files:
        alike[template(root, file, site)].append(file)
    best, *others = sorted(alike.values(), key=lambda own: rank(own[0]))
    for rival, *_ in others:
        if rank(rival) == rank(best[0]) and not filecmp.cmp(rival.path, best[0].path, False):
            raise UserError(
                f"{written(root, best[0].path)} and {written(root, rival.path)} could each hold "
                f"the {what} of {site}. Name the towers' folders or files with --towers."
            )
    return best
