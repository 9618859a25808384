"""Which files a catalog points at."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lsm_duck.catalog.downloads import ZIP, bifs_among, is_side_file, site_code
from lsm_duck.catalog.patterns import Disk
from lsm_duck.catalog.spec import EVERY_SITE, SITE, TABLE_SUFFIXES, Catalog, Observations, Source
from lsm_duck.core.errors import UserError
from lsm_duck.core.findings import Finding, finding
from lsm_duck.core.names import abridge, suggest

Files = dict[str, tuple[Path, ...]]


@dataclass(frozen=True)
class TowerFiles:
    met: tuple[Path, ...]
    flux: tuple[Path, ...]
    # The BIF tables beside them, which may describe the site.
    bifs: tuple[Path, ...] = ()

    @property
    def every_file(self) -> tuple[Path, ...]:
        return self.met + self.flux + self.bifs


@dataclass
class Inputs:
    towers: dict[str, TowerFiles] = field(default_factory=dict)
    runs: dict[str, Files] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def uses(self) -> Iterator[tuple[str | None, str, Path]]:
        """Every file that a build reads, after its model (None for a tower) and its site."""
        for site, tower in self.towers.items():
            yield from ((None, site, file) for file in tower.every_file)
        for model, runs in self.runs.items():
            yield from ((model, site, file) for site, files in runs.items() for file in files)


def find_inputs(catalog: Catalog) -> Inputs:
    """Raises UserError unless the towers and every model have files."""
    inputs = survey_inputs(catalog)
    errors = [found["message"] for found in inputs.findings if found["severity"] == "error"]
    if errors:
        raise UserError("\n".join(errors))
    return inputs


def survey_inputs(catalog: Catalog) -> Inputs:
    """Like `find_inputs`, but what is wrong is left among the findings, as errors."""
    disk, inputs = Disk(catalog.path.parent), Inputs()
    known = known_sites(disk, catalog.observations, catalog.sites or ())
    _find_towers(catalog, disk, known, inputs)
    if inputs.towers:
        _find_runs(catalog, disk, known, inputs)
        _check_site_names(catalog, known, inputs)
    return inputs


def known_sites(disk: Disk, observations: Observations, listed: tuple[str, ...] = ()) -> list[str]:
    """Every site that is named or has a tower's file, chosen or not, as the paths spell it."""
    sites = list(listed)
    for source in (observations.met, observations.flux):
        sites += [site for site, own in source.sites.items() if "paths" in own]
        sites += [site for path in source.paths for site in _sites_in_paths(disk, path, listed)]
    return list({site.casefold(): site for site in sites}.values())


def _sites_in_paths(disk: Disk, pattern: str, listed: tuple[str, ...]) -> list[str]:
    """Where a listed site claims a file, no other name is read out of that file's path."""
    claims = {path: site for site, paths in disk.match(pattern, listed).items() for path in paths}
    return [
        site
        for site, paths in disk.match(pattern).items()
        if site and claims.get(paths[0], site).casefold() == site.casefold()
    ]


def files_by_site(disk: Disk, source: Source, known: list[str]) -> Files:
    """A path without {site} gives its files to every site."""
    matched = {path: disk.match(path, known, source.member) for path in source.every_path}
    found = {
        site: tuple(
            dict.fromkeys(
                file
                for path in source.at(site).paths
                for file in matched[path].get(site if SITE in path else "", ())
            )
        )
        for site in known
    }
    return {site: files for site, files in found.items() if files}


def _find_towers(catalog: Catalog, disk: Disk, known: list[str], inputs: Inputs) -> None:
    sources = {"met": catalog.observations.met, "flux": catalog.observations.flux}
    chosen = {site.casefold() for site in catalog.sites or known}
    chosen -= {site.casefold() for site in catalog.exclude}
    sites = sorted(site for site in known if site.casefold() in chosen)
    files = {key: files_by_site(disk, source, known) for key, source in sources.items()}
    for key, source in sources.items():
        if unmatched := _unmatched(disk, source, known):
            return _fail(inputs, _no_towers(key, unmatched, disk.root))
        if sum(not source.names_site(site) for site in sites) > 1:
            problem = f"`observations.{key}` needs {SITE} in its path: there are many sites."
            return _fail(inputs, problem)
    for site in sites:
        lacking = [key for key in sources if site not in files[key]]
        what = " or ".join(lacking)
        if not lacking:
            inputs.towers[site] = _tower_files(disk, site, files["met"][site], files["flux"][site])
        elif catalog.sites:
            hint = suggest(site, files["met"]) if len(lacking) == len(sources) else ""
            _fail(inputs, f"`observations.sites` names {site}, which has no {what} file. {hint}")
        else:
            message = f"Left out, because it has no {what} file."
            inputs.findings.append(finding("warning", message, site=site))
    if not inputs.towers and not (catalog.sites and sites):
        _fail(inputs, "No site has both a met file and a flux file, unless it is excluded.")
    return None


def _tower_files(disk: Disk, site: str, *sides: tuple[Path, ...]) -> TowerFiles:
    """A path may match all of an unpacked download, of which only the record is read."""
    met, flux = (tuple(f for f in side if not is_side_file(f.name)) or side for side in sides)
    tables = [file for file in met + flux if file.suffix.lower() in (*TABLE_SUFFIXES, ZIP)]
    beside = [file for folder in {file.parent for file in tables} for file in disk.files_in(folder)]
    names = [site, *filter(None, (site_code(file.name) for file in tables))]
    return TowerFiles(met, flux, tuple(bifs_among(beside, names)))


def _unmatched(disk: Disk, source: Source, known: list[str]) -> str | None:
    """A path that matches nothing is a mistake, even if the others of its list match."""
    return next((path for path in source.every_path if not disk.match(path, known)), None)


def _no_towers(key: str, pattern: str, root: Path) -> str:
    return (
        f"No tower file matches `observations.{key}: {pattern}` (paths start from {root}, and "
        "letter case counts). `lsm-duck fetch` downloads the PLUMBER2 towers, `lsm-duck init` "
        "writes a catalog for files that you have, and `lsm-duck demo` needs no data."
    )


def _find_runs(catalog: Catalog, disk: Disk, known: list[str], inputs: Inputs) -> None:
    unmatched = []
    for model, source in catalog.models.items():
        only = (source.site or "").casefold()
        sites = [site for site in inputs.towers if only in ("", site.casefold())]
        if not sites:
            problem = f"`models.{model}.site` is {source.site}, which is not among the towers used."
            _fail(inputs, f"{problem} {suggest(only, inputs.towers)}", model)
            continue
        found = files_by_site(disk, source, known)
        runs = {site: found[site] for site in sites if site in found}
        shared = [site for site in runs if not source.names_site(site)]
        if (path := _unmatched(disk, source, known)) or not runs:
            path = path or source.every_path[0]
            others = abridge(filter(None, disk.match(path, member=source.member)))
            note = f" (only files for {others}, not for {abridge(sites)})" if others else ""
            unmatched.append(f"\n  {model}: {path}{note}")
        elif shared[1:] and any(p.suffix.lower() not in TABLE_SUFFIXES for p in runs[shared[0]]):
            problem = f"`models.{model}` needs {SITE} in its path: there are {len(sites)} sites."
            _fail(inputs, f"{problem} If it is one site's, add `site: NAME`.", model)
        else:
            inputs.runs[model] = runs
            if lacking := [site for site in sites if site not in runs]:
                message = f"No file for {len(lacking)} of {len(sites)} sites: {abridge(lacking)}."
                inputs.findings.append(finding("info", message, model=model))
    if unmatched:
        _fail(
            inputs,
            f"No file matches under `models` (paths start from {disk.root}, and letter case "
            f"counts). Correct the path, or remove the model:{''.join(dict.fromkeys(unmatched))}",
        )


def _check_site_names(catalog: Catalog, known: list[str], inputs: Inputs) -> None:
    """A misspelt site would leave its setting unused without a word."""
    observations = catalog.observations
    settings = {
        "observations.step": list(observations.step),
        "observations.keep": list(observations.keep),
        "observations.utc_offset": list(observations.utc_offset),
        "observations.met.sites": list(observations.met.sites),
        "observations.flux.sites": list(observations.flux.sites),
    } | {f"models.{model}.sites": list(source.sites) for model, source in catalog.models.items()}
    folded = {site.casefold() for site in (*known, EVERY_SITE)}
    for key, sites in settings.items():
        for site in sites:
            if site.casefold() not in folded:
                _fail(inputs, f"`{key}` names {site}, which is no tower. {suggest(site, known)}")
    # Only a warning: one list of exclusions should serve any part of the towers.
    if absent := [site for site in catalog.exclude if site.casefold() not in folded]:
        message = f"`exclude` names sites that have no files: {abridge(absent)}."
        inputs.findings.append(finding("warning", message))


def _fail(inputs: Inputs, message: str, model: str | None = None) -> None:
    inputs.findings.append(finding("error", message.strip(), model=model))
