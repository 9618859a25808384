"""The files that steps write, and the ledger of which steps are done.

A file's name is its step's key, so a new result never overwrites one that is being read.
"""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from lsm_duck.core.errors import UserError
from lsm_duck.lake.digests import file_digest
from lsm_duck.lake.files import PARTIAL, atomic
from lsm_duck.lake.layout import FORMAT, MANIFEST, STORE, partition
from lsm_duck.pipeline.steps import Note, Step

LEDGER = f"{STORE}/lsm-duck.ledger"
SCRATCH = f"{STORE}/scratch"
LOCK = f"{STORE}/lsm-duck.lock"
OUR_FILE = re.compile(rf"[0-9a-f]{{20}}(-\d+)?\.parquet|\.[0-9a-f]{{16}}{re.escape(PARTIAL)}")
DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "lost+found"}


class _Record(NamedTuple):
    # By file, its size, time and digest.
    files: dict[str, list[Any]]
    note: Any
    lineage: str | None
    columns: Sequence[str]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Scratch outlives only a build that did not finish, which may have left other files too.
        self.untidy = (folder / SCRATCH).exists()
        self._records: dict[str, _Record] = {}
        self._done: dict[str, bool] = {}
        with suppress(FileNotFoundError):
            for line in (folder / LEDGER).read_bytes().splitlines():
                # A kill or a full disk can tear the last line.
                with suppress(ValueError, KeyError, TypeError):
                    record = json.loads(line)
                    self._records[record["key"]] = _Record(
                        record["files"],
                        record["note"],
                        record.get("lineage"),
                        record.get("columns", []),
                    )

    def is_done(self, step: Step) -> bool:
        """It is in the ledger, and its files are as it left them."""
        if step.key not in self._done:
            record = self._records.get(step.key)
            self._done[step.key] = record is not None and all(
                self._is_intact(file, mark) for file, mark in record.files.items()
            )
        return self._done[step.key]

    def earlier(self, step: Step[Note]) -> Step[Note] | None:
        """The latest step of the same lineage that has files. It has other columns."""
        for key, record in reversed(self._records.items()):
            if record.lineage == step.lineage and record.files:
                other = replace(step, key=key, columns=tuple(record.columns))
                if self.is_done(other):
                    return other
        return None

    def _is_intact(self, file: str, mark: list[Any]) -> bool:
        """`mark` is the size, time and digest. A copied lake has other times, which are noted."""
        now = self.signature(file)
        if now is None or now == mark[:2]:
            return now is not None
        if [file_digest(self.folder / file)] != mark[2:]:
            return False
        mark[:2], self.untidy = now, True
        return True

    def signature(self, file: str) -> list[int] | None:
        try:
            stat = os.stat(f"{self.folder}/{file}")  # noqa: PTH116 - Path costs four times as much
        except (FileNotFoundError, NotADirectoryError):
            return None
        return [stat.st_size, stat.st_mtime_ns]

    def path(self, step: Step, site: str | None = None, part: int | None = None) -> Path:
        """Where the step's file goes. One with several files tells them apart by site or part."""
        name = step.key if part is None else f"{step.key}-{part}"
        folders = partition(step.model, step.site if site is None else site)
        return self.folder / f"{STORE}/{step.kind}/{folders}{name}.parquet"

    def finish(
        self, step: Step[Note], note: Note | None = None, paths: Iterable[Path] | None = None
    ) -> None:
        """Record that `step` wrote `paths` (its one file, by default) and has `note` to tell."""
        start = len(str(self.folder)) + 1
        files = {}
        for path in [self.path(step)] if paths is None else paths:
            if (signature := self.signature(file := str(path)[start:])) is None:
                raise UserError(f"{path} was written but is not there. Build again.")
            files[file] = [*signature, file_digest(path)]
        record = self._records[step.key] = _Record(files, note, step.lineage, step.columns)
        self._done[step.key] = True
        with (self.folder / LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write("\n" + json.dumps({"key": step.key, **record._asdict()}))

    def note(self, step: Step[Note]) -> Note:
        return self._records[step.key].note

    def files(self, step: Step) -> list[str]:
        return list(self._records[step.key].files)

    def paths(self, steps: Iterable[Step]) -> list[Path]:
        return [self.folder / file for step in steps for file in self.files(step)]

    def begin(self) -> None:
        """Mark the store as untidy on disk too, in case this build does not finish."""
        self.untidy = True
        (self.folder / SCRATCH).mkdir(exist_ok=True)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder that every worker sees, for the length of one stage."""
        folder = self.folder / SCRATCH / os.urandom(8).hex()
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def tidy(self, planned: set[Step], published: set[str]) -> None:
        """Delete the files that we wrote and that neither the plan nor a live version needs."""
        keys = {step.key for step in planned}
        # A step that is still to do can take columns from one of its lineage.
        undone = {step.lineage for step in planned if step.key not in self._records}
        self._records = {
            key: record
            for key, record in self._records.items()
            if key in keys or record.lineage in undone or not published.isdisjoint(record.files)
        }
        with atomic(self.folder / LEDGER) as partial:
            lines = (
                json.dumps({"key": key, **record._asdict()})
                for key, record in self._records.items()
            )
            partial.write_text("\n".join(lines), encoding="utf-8")
        keep = published.union(*(record.files for record in self._records.values()))
        shutil.rmtree(self.folder / SCRATCH, ignore_errors=True)
        start = len(str(self.folder)) + 1
        for parent, _, names in os.walk(self.folder / STORE, topdown=False):
            spare = [
                n for n in names if f"{parent[start:]}/{n}" not in keep and OUR_FILE.fullmatch(n)
            ]
            for name in spare:
                Path(parent, name).unlink(missing_ok=True)
            if len(spare) == len(names):
                with suppress(OSError):
                    Path(parent).rmdir()
        self.untidy = False


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    """For one build at a time. The system drops the lock if the build is killed."""
    _check_is_ours(folder)
    (folder / STORE).mkdir(parents=True, exist_ok=True)
    with (folder / LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"Another build is writing to {folder}. Wait for it to end.") from None
        except OSError as error:
            raise UserError(
                f"{folder / LOCK} cannot be locked ({error.strerror}): the file system of {folder} "
                "lacks `flock`, which keeps two builds apart. Put the lake on another, with --lake "
                "or with `lake:` in the catalog. The inputs can stay where they are."
            ) from error
        yield Store(folder)


def _check_is_ours(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise UserError(f"{folder} is a file. The lake needs a new or empty folder.")
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise UserError(f"{folder} comes from a newer lsm-duck. Upgrade to build it.")
        if manifest["kind"] == "lake" and "lsm_duck" in manifest["provenance"]:
            return
    if (folder / LOCK).exists() or (folder / LEDGER).exists():
        return
    entries = [entry for entry in folder.iterdir() if entry.name not in DESKTOP_LITTER]
    # An empty store is what a build leaves if it is killed in its first instant.
    if others := [e.name for e in entries if e.name != STORE or not e.is_dir() or any(e.iterdir())]:
        raise UserError(
            f"{folder} is not a lake that can be built: it holds {min(others)}. "
            "Name a new or empty folder with --lake, or with `lake:` in the catalog."
        )
