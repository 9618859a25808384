"""Which of the files that `init` found are model output, at which site, and of which model."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from lsm_duck.catalog.spec import DEFAULT_BENCHMARKS, DEFAULT_BEST, EVERY_SITE, SITE
from lsm_duck.cli.survey.files import Candidate
from lsm_duck.cli.survey.paths import SITE_CODE, FilesBySite, as_word, template
from lsm_duck.ingest.series import degrees_apart

# About 100 m: towers such as IT-CA1 and IT-CA3 stand only a few times that apart.
SAME_PLACE_DEGREES = 0.001
LONGEST_NAME = 80
_PLAIN_WORDS = (
    "", "data", "hist", "history", "met", "model", "models", "out", "output", "outputs", "results",
    "run", "runs",
)  # fmt: skip


class Sites:
    """Finds the site that a run names."""

    def __init__(self, towers: FilesBySite) -> None:
        self.places = {site: files[0].facts for site, files in towers.items()}
        # The longest name is tried first, so that site A never takes the files of A_2.
        self._names = sorted(towers, key=len, reverse=True)
        self._words = re.compile("|".join(f"({as_word(site)})" for site in self._names))

    def named_by(self, file: Candidate) -> list[str]:
        """A table's site column decides, then the last part of the path that names any site,
        and then the file's coordinates. The sites need not be towers."""
        parts = file.path.relative_to(file.found_in.parent).parts
        names = next(filter(None, map(self._in, reversed(parts))), None)
        held = file.facts.get("split_by_site", ())
        if held and self._in(" ".join(held)) != names:
            return [EVERY_SITE] if self._words.search(" ".join(held)) else held[:1]
        if names:
            return names
        apart = {site: degrees_apart(file.facts, place) for site, place in self.places.items()}
        return [site for site, far in apart.items() if far is not None and far < SAME_PLACE_DEGREES]

    def _in(self, text: str) -> list[str]:
        towers = (self._names[(word.lastindex or 1) - 1] for word in self._words.finditer(text))
        return sorted({*towers, *SITE_CODE.findall(self._words.sub(" ", text))})


def gather_models(root: Path, runs: list[tuple[Candidate, str]]) -> dict[str, FilesBySite]:
    """Files whose paths differ only in site, dates and variables are one model."""
    models: dict[str, FilesBySite] = defaultdict(lambda: defaultdict(list))
    for file, site in runs:
        models[template(root, _companion(file), site)][site].append(file)
    examples = [next((files[0], site) for site, files in own.items()) for own in models.values()]
    return dict(zip(_model_names(root, examples), models.values(), strict=True))


def _companion(file: Candidate) -> Candidate:
    """One name for a run in several files, as ecLand's o_co2.nc is for o_efl.nc and o_gg.nc."""
    for name in file.model.companions.values() if file.model else ():
        start, found, _ = file.path.name.rpartition(name[: name.index("_") + 1])
        if found:
            return replace(file, path=file.path.with_name(start + name))
    return file


def _model_names(root: Path, examples: list[tuple[Candidate, str]]) -> list[str]:
    """A model is named after its folders or, if it shares them, after its files' own words."""
    words = [_words(root, file, site) for file, site in examples]
    levels = zip(*(folders[:-1] for folders, _ in words if folders), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    choices = []
    for (file, _), (folders, stem) in zip(examples, words, strict=True):
        beside = [other for others, other in words if others == folders]
        own = [word for word in stem if not all(word in other for other in beside)]
        # A benchmark's files must have its very name to take its role.
        role = [w for w in (*folders[-1:], *stem) if w in (*DEFAULT_BENCHMARKS, *DEFAULT_BEST)]
        known = [file.model.name] if file.model else []
        options = (role[-1:], folders[shared:], own, folders[shared:] + own, known, stem)
        joined = ["-".join(option)[-LONGEST_NAME:] for option in options if option]
        choices.append(joined or ["model"])
    offered = Counter(name for own in choices for name in set(map(str.casefold, own)))
    names: list[str] = []
    for own in choices:
        name = next((name for name in own if offered[name.casefold()] == 1), own[0])
        taken = name.casefold() in map(str.casefold, names)
        names.append(f"{name}-{len(names) + 1}" if taken else name)
    return names


def _words(root: Path, file: Candidate, site: str) -> tuple[list[str], list[str]]:
    """The telling words of a path's folders, from the one that was searched, and of its name."""
    start = root if file.found_in == root else file.found_in.parent
    pattern = template(start, file, site).replace(SITE, "")
    *folders, name = re.sub(r"\[(.)\]|\*", r"\1", pattern).split("/")

    def telling(parts: list[str]) -> list[str]:
        return [word for part in parts if (word := part.strip("-_. ")).lower() not in _PLAIN_WORDS]

    return telling(folders), telling(re.split(r"[_.]", name.rpartition(".")[0] or name))
