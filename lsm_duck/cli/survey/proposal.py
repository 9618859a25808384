"""The catalog that `init` proposes for folders of files."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lsm_duck.catalog.discovery import files_by_site, known_sites
from lsm_duck.catalog.patterns import Disk
from lsm_duck.catalog.spec import EVERY_SITE, Observations, Source, State
from lsm_duck.cli.survey.files import Candidate, find_candidates
from lsm_duck.cli.survey.models import Sites, gather_models
from lsm_duck.cli.survey.paths import FilesBySite, literal, source_for, template, written
from lsm_duck.cli.survey.towers import choose_towers
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import abridge
from lsm_duck.core.variables import DAY, FLUXES
from lsm_duck.ingest.known_models import KnownModel
from lsm_duck.ingest.states import read_unplaced
from lsm_duck.ingest.subject import Subject
from lsm_duck.lake.series import ranges

MOST_FILES_TRIED = 20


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
    towers = choose_towers(root, [f for f in of_towers if not f.is_daily], tower_folders)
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
    # Models often write daily means beside their output at the tower's step.
    is_daily = bool(runs) and all(file.is_daily for file, _ in runs)
    if not is_daily:
        cause = "is daily output; to score it, add it under `models` and set `step: 1d`"
        unused += [(file, site, cause) for file, site in runs if file.is_daily]
        runs = [(file, site) for file, site in runs if not file.is_daily]
    disk = Disk(root)
    observations = Observations(
        source_for(disk, towers.met, sites),
        source_for(disk, towers.flux, sites),
        {EVERY_SITE: DAY} if is_daily else {},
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
            return "looks like a tower's file, but another file is used for that site"
        return "looks like a tower's file, but no tower with both forcing and fluxes came of it"
    if not searched:
        return "is not known to be a tower's, and its folder was not searched for model output"
    if not named:
        return "names no site; if it is a run, give it an entry under `models` with `site: NAME`"
    if named[1:]:
        return f"could be a run at {' or '.join(named)}"
    return None if named[0] in (*sites, EVERY_SITE) else "there is no tower for its site"


def _model(disk: Disk, files: FilesBySite, sites: list[str]) -> Source:
    source = _paths(disk, files, sites)
    return replace(source, states=_states(disk, source, _all(files)[0].model, sites))


def _states(
    disk: Disk, source: Source, model: KnownModel | None, sites: list[str]
) -> dict[str, State]:
    """Those of a known model's states that can be read at its first site."""
    runs = files_by_site(disk, source, sites) if model else {}
    if not (model and runs):
        return {}
    site, found = min(runs), {}
    # The first few will do for a model that writes a file for each day or step.
    files = runs[site][:MOST_FILES_TRIED]
    for name, state in model.states.items():
        with suppress(UserError):
            series, _ = read_unplaced(files, Subject("init", site, source), {name: state})
            if series and ranges(series.values):
                found[name] = state
    return found


def _paths(disk: Disk, files: FilesBySite, sites: list[str]) -> Source:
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
