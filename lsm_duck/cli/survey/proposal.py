"""The catalog that `init` proposes for folders of files."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from lsm_duck.catalog.discovery import known_sites
from lsm_duck.catalog.patterns import Disk
from lsm_duck.catalog.spec import EVERY_SITE, Observations, Source
from lsm_duck.cli.survey.files import Candidate, find_candidates
from lsm_duck.cli.survey.models import Sites, gather_models
from lsm_duck.cli.survey.paths import FilesBySite, literal, source_for, template, written
from lsm_duck.cli.survey.towers import choose_towers
from lsm_duck.core.names import abridge
from lsm_duck.core.variables import FLUXES


@dataclass(frozen=True)
class Proposal:
    observations: Observations
    sites: list[str]
    # Whether the paths alone give just these sites.
    sites_in_paths: bool
    models: dict[str, Source]
    # Those that both a tower and a model hold.
    fluxes: list[str]
    # A line for each set of like files that is not used, with the cause.
    left_out: list[str]


def propose(root: Path, folders: list[Path], tower_folders: list[Path]) -> Proposal:
    """`root` is the catalog's folder. Without `tower_folders`, the towers lie in `folders` too."""
    files = find_candidates([*tower_folders, *folders])
    of_towers = [file for file in files if file.found_in in (tower_folders or folders)]
    towers = choose_towers(root, of_towers, tower_folders)
    sites, naming = list(towers.flux), Sites(towers.met)
    used = {file.path for side in (towers.met, towers.flux) for file in _all(side)}
    runs, unused = [], []
    for file in files:
        if file.path not in used:
            named = naming.named_by(file)
            searched = any(map(file.path.is_relative_to, folders))
            if cause := _why_not_a_run(file, named, sites, searched):
                unused.append((file, named[0] if len(named) == 1 else "", cause))
            else:
                runs.append((file, named[0]))
    disk = Disk(root)
    observations = Observations(
        source_for(disk, towers.met, sites), source_for(disk, towers.flux, sites)
    )
    observed = {flux for file in _all(towers.flux) for flux in file.fluxes}
    simulated = {flux for file, _ in runs for flux in file.fluxes}
    return Proposal(
        observations,
        sites,
        sorted(known_sites(disk, observations)) == sites,
        {name: _model(disk, own, sites) for name, own in gather_models(root, runs).items()},
        [flux for flux in FLUXES if flux in observed & simulated],
        _left_out(root, unused),
    )


def _all(files: FilesBySite) -> list[Candidate]:
    return [file for own in files.values() for file in own]


def _why_not_a_run(
    file: Candidate, named: list[str], sites: list[str], searched: bool
) -> str | None:
    if file.problem:
        return file.problem
    if file.measured or not (file.fluxes or file.model):
        if named and named[0] in sites:
            return "like a tower's file, but another was taken for the site"
        return "like a tower's file, but no tower with both forcing and fluxes was taken from it"
    if not searched:
        return "not known to be a tower's, and not in a folder that was searched for model output"
    if not named:
        return "names no site; if it is a run, give it an entry under `models` with `site: NAME`"
    if named[1:]:
        return f"could be a run at {' or '.join(named)}"
    return None if named[0] in (*sites, EVERY_SITE) else "there is no tower for its site"


def _model(disk: Disk, files: FilesBySite, sites: list[str]) -> Source:
    if EVERY_SITE in files:
        return Source(tuple(literal(disk.root, file.path) for file in _all(files)))
    source = source_for(disk, files, sites)
    if len(files) == 1 and not source.paths:
        ((site, own),) = source.sites.items()
        return Source(own["paths"], site=site)
    return source


def _left_out(root: Path, unused: list[tuple[Candidate, str, str]]) -> list[str]:
    alike: dict[tuple[str, str], dict[Path, str]] = defaultdict(dict)
    for file, site, cause in unused:
        alike[template(root, file, site), cause][file.path] = site
    lines = []
    for (pattern, cause), sites in alike.items():
        named = abridge(dict.fromkeys(filter(None, sites.values())))
        several = f"{pattern} ({len(sites):,} files{' at ' * bool(named)}{named})"
        lines.append(f"{several if len(sites) > 1 else written(root, *sites)}: {cause}")
    return lines
