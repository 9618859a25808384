"""Work out a catalog's path patterns from the files that a survey found."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from lsm_duck.catalog.patterns import Disk
from lsm_duck.catalog.spec import SITE, Source
from lsm_duck.cli.survey.files import Found, site_of
from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import DEFAULT_FLUXES, FLUXES
from lsm_duck.ingest.series import degrees_apart

_DATES = r"(?<!\d)(?:19|20)\d\d(?:[-_.]?\d\d|[-_]\d(?!\d)){0,6}\d?(?!\d)"
_NETWORKS = r"(?i:FLUXNET2015|LaThuile|OzFlux)"
# A model may write a file for each variable.
_FLUX_NAMES = "|".join(
    n.lstrip("-") for flux in DEFAULT_FLUXES for n in (flux, *FLUXES[flux].aliases) if len(n) > 1
)
_VARIABLES = rf"(?<![^\W_])(?i:{_FLUX_NAMES})(?![^\W_])"
_OBSERVED = re.compile(r"(?i)(^|[/_.-])(flux(es)?|obs\w*)([/_.-]|$)")

# The files that one pattern stands for, each with its site ("" if the path has none).
Group = dict[Path, str]


@dataclass
class Layout:
    met: str
    flux: str
    sites: list[str]
    # Whether the paths alone give the sites' names.
    sites_in_paths: bool
    models: dict[str, Source] = field(default_factory=dict)
    # Why, by pattern or path.
    left_out: dict[str, str] = field(default_factory=dict)


def infer_layout(root: Path, towers: dict[Path, Found], runs: dict[Path, Found]) -> Layout:
    """`root` is the catalog's folder. A file may be among both the towers and the runs."""
    disk = Disk(root)
    met, flux = _tower_groups(root, towers)
    sites = sorted(set(met.values()) & set(flux.values()))
    patterns = [_pattern(disk, group, sites) for group in (met, flux)]
    named = all(set(sites) <= disk.match(pattern).keys() for pattern in patterns)
    layout = Layout(patterns[0], patterns[1], sites, named)
    rest = {path: found for path, found in runs.items() if path not in met and path not in flux}
    places = {site: towers[path].facts for path, site in met.items()}
    _add_models(layout, disk, rest, places)
    return layout


def _tower_groups(root: Path, files: dict[Path, Found]) -> tuple[Group, Group]:
    """The forcing and the fluxes that have the most sites in common."""
    met = [p for p, f in files.items() if f.has_forcing and (f.has_flags or not f.has_fluxes)]
    met = met or [path for path, found in files.items() if found.has_forcing]
    flux = [path for path, found in files.items() if found.has_flags]
    with_fluxes = [path for path, found in files.items() if found.has_fluxes]
    flux = flux or [p for p in with_fluxes if _OBSERVED.search(f"{p.parent.name}/{p.stem}")]
    flux = flux or [path for path in met if path in with_fluxes]
    if not flux and len(_grouped(root, {p: site_of(p, files[p]) for p in with_fluxes})) == 1:
        flux = with_fluxes
    groups = [_grouped(root, {p: site_of(p, files[p]) for p in paths}) for paths in (met, flux)]
    pairs = [(m, f) for m in groups[0] for f in groups[1] if set(m.values()) & set(f.values())]
    if not pairs:
        raise UserError(
            f"Found no tower among {len(files)} data files: one needs forcing (Tair, SWdown) and "
            "observed fluxes under the same site name. Name their folder with --towers, or get "
            "the PLUMBER2 towers with `lsm-duck fetch`."
        )
    flagged = any(files[path].has_flags for path in flux)
    best = max(pairs, key=lambda pair: _merit(pair, flagged))
    rivals = [
        f for m, f in pairs if m is best[0] and _merit((m, f), flagged) == _merit(best, flagged)
    ]
    if len(rivals) > 1 and not flagged:
        raise UserError(
            f"{' and '.join(_relative(root, next(iter(f))) for f in rivals[:2])} could each hold "
            "the observed fluxes: neither has quality flags. Name the towers' folders or files "
            "with --towers."
        )
    return best


def _merit(pair: tuple[Group, Group], flagged: bool) -> tuple[int, ...]:
    """Without flags, only lying beside the forcing tells observed fluxes from a model's."""
    met, flux = pair
    common = set(met.values()) & set(flux.values())
    here, there = (next(p for p, s in g.items() if s == min(common)).parent for g in (met, flux))
    nearness = -len(Path(os.path.relpath(here, there)).parts)
    # Where forcing comes both alone and with the fluxes, the file of its own is the gap-filled one.
    return (len(common), met != flux, nearness) if flagged else (nearness, met != flux)


def _relative(root: Path, path: Path) -> str:
    """From the catalog's folder, unless the file lies far from it."""
    relative = Path(os.path.relpath(path, root))
    return (path if relative.parts[:3] == ("..",) * 3 else relative).as_posix()


def _template(root: Path, path: Path, site: str, exact: bool = False) -> str:
    """The path with what varies between files masked: by *, or if `exact` digit for digit."""
    *folders, name = re.sub(r"([*?\[])", r"[\1]", _relative(root, path)).split("/")
    if site:
        word = re.compile(rf"(?<![A-Za-z0-9])(?i:{re.escape(site)})(?![a-z])")
        # A folder is only taken for the site's own if it spells it alike, or the file does not.
        own = word if not word.search(name) else re.compile(rf"\b{re.escape(site)}(?![^\W_])")
        folders, name = [own.sub(SITE, folder) for folder in folders], word.sub(SITE, name)

    def digits(date: re.Match[str]) -> str:
        return re.sub(r"\d", "[0-9]", date[0]) if exact else "*"

    def masked(part: str) -> str:
        return re.sub(_DATES, digits, re.sub(_NETWORKS, "*", part))

    name = name if exact else re.sub(_VARIABLES, "*", name)
    # A folder such as `run_2019` names a run; only a site's folder or a bare date varies.
    folders = [masked(f) if SITE in f or re.fullmatch(_DATES, f) else f for f in folders]
    return re.sub(r"\*(?:[-_.]?\*)+", "*", "/".join((*folders, masked(name))))


def _grouped(root: Path, sites: Group) -> list[Group]:
    groups: dict[str, Group] = defaultdict(dict)
    for path, site in sites.items():
        groups[_template(root, path, site)][path] = site
    return list(groups.values())


def _pattern(disk: Disk, group: Group, sites: list[str]) -> str:
    """The simplest pattern that finds the group's files and no others."""
    path, site = next(iter(group.items()))
    wanted = {path for path, own in group.items() if own in sites or not own}
    options = [_template(disk.root, path, s, exact) for s in (site, "") for exact in (False, True)]
    for pattern in options:
        matched = disk.match(pattern, sites).values()
        if {Path(os.path.normpath(path)) for paths in matched for path in paths} == wanted:
            return pattern
    return options[0]


def _add_models(
    layout: Layout, disk: Disk, files: dict[Path, Found], places: dict[str, dict]
) -> None:
    names = "|".join(map(re.escape, sorted(layout.sites, key=len, reverse=True)))
    named = re.compile(rf"(?<![A-Za-z0-9])(?i:{names})(?![a-z0-9])")
    spelling = {site.casefold(): site for site in layout.sites}
    sites = {}
    for path in files:
        match = named.search(path.name) or named.search(_relative(disk.root, path))
        sites[path] = spelling[match[0].casefold()] if match else ""
    sources = []
    for group in _grouped(disk.root, sites):
        path = next((path for path in group if files[path].has_fluxes), next(iter(group)))
        found, pattern = files[path], _pattern(disk, group, layout.sites)
        place = _site_at(found.facts, places)
        alone = len(layout.sites) == 1 and not re.search(r"[A-Z]{2}-\w{3}", path.name)
        if found.problem or not found.has_fluxes or found.has_flags:
            towerlike = found.has_flags or found.has_forcing
            cause = "a tower's file, laid out unlike the rest" if towerlike else "no known flux"
            layout.left_out[pattern] = found.problem or cause
        elif group[path] or "split_by_site" in found.facts:
            sources.append(Source(pattern))
        elif place or (alone and found.facts.get("latitude") is None):
            sources.append(Source(pattern, site=place or layout.sites[0]))
        else:
            layout.left_out[pattern] = "model output, but for none of the towers"
    layout.models = dict(zip(_model_names([s.pattern for s in sources]), sources, strict=True))


def _site_at(facts: dict, places: dict[str, dict]) -> str | None:
    """The one tower at a file's coordinates."""

    def near(place: dict) -> bool:
        apart = degrees_apart(facts, place)
        return apart is not None and apart < 0.02

    sites = [site for site, place in places.items() if near(place)]
    return sites[0] if len(sites) == 1 else None


def _model_names(patterns: list[str]) -> list[str]:
    """The words of each path that tell it from the others, or failing those its last word."""
    plain = ("out", "output", "outputs", "hist", "history", "runs", "run", "models", "data", "")
    words = []
    for pattern in patterns:
        *folders, name = re.sub(r"\{site\}|\*|\[0-9\]|\[(.)\]", r"\1", pattern).split("/")
        parts = [*folders, *re.split(r"[_.]", name.rpartition(".")[0])]
        words.append([w for part in parts if (w := part.strip("-_. ")).lower() not in plain])
    names: list[str] = []
    for pattern, own in zip(patterns, words, strict=True):
        unique = [word for word in own if sum(word in other for other in words) == 1]
        folder = next((w for w in reversed(own) if w in pattern.split("/")), None)
        lone = (folder if SITE in pattern.rpartition("/")[2] else None) or "".join(own[-1:])
        name = base = ((unique[0] if unique and len(words) > 1 else lone) or "model")[:80]
        while name.casefold() in map(str.casefold, names):
            name = f"{base}-{len(names) + 1}" if name == base else f"{name}b"
        names.append(name)
    return names
