"""What each input file holds, as a hash. A file is read again only if its size or times differ."""

import hashlib
import json
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import xxhash

from lsm_duck.core.errors import UserError
from lsm_duck.core.progress import progress_bar
from lsm_duck.lake.files import atomic
from lsm_duck.lake.layout import STORE

DIGESTS = f"{STORE}/digests.json"
SECOND = 10**9
# Less than this is read before a progress bar could be.
LONG_READ_BYTES = 10**9


class Look(NamedTuple):
    """The change time gives away a copy that kept its size and date."""

    size: int
    modified_ns: int
    changed_ns: int


@dataclass(frozen=True, slots=True)
class HashedFile:
    """Its `repr` goes into the keys of steps, and so leaves out the times."""

    name: str
    digest: str
    look: Look = field(repr=False)


def look_at(file: Path) -> Look:
    try:
        stat = file.stat()
    except FileNotFoundError as error:
        raise UserError(f"{file} vanished during the build, or is a link to nothing.") from error
    return Look(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def hash_files(
    files: Iterable[Path], lake: Path, threads: int = 4, progress: bool = False
) -> dict[Path, HashedFile]:
    """The lake remembers the digests for the next call, unless it is read-only."""
    looks = {file: look_at(file) for file in files}
    keys = {file: "{} {} {} {}".format(*look, file) for file, look in looks.items()}
    known: dict[str, str] = {}
    with suppress(OSError, ValueError, TypeError):
        known |= json.loads((lake / DIGESTS).read_bytes())
    if unread := [file for file in looks if keys[file] not in known]:
        settled = [keys[file] for file, look in looks.items() if _is_settled(look)]
        is_long = sum(looks[file].size for file in unread) > LONG_READ_BYTES
        bar = progress_bar("Hashing inputs", len(unread), progress and is_long)
        with bar as advance, ThreadPoolExecutor(threads) as pool:
            for file, digest in zip(unread, pool.map(file_digest, unread), strict=True):
                known[keys[file]] = digest
                advance()
        with suppress(OSError), atomic(lake / DIGESTS) as partial:
            partial.write_text(json.dumps({key: known[key] for key in settled}), encoding="utf-8")
    return {file: HashedFile(file.name, known[keys[file]], look) for file, look in looks.items()}


def _is_settled(look: Look) -> bool:
    """Where times are in whole seconds, a file that is this new can change and look the same."""
    return bool(look.changed_ns % SECOND) or time.time_ns() - look.changed_ns > 2 * SECOND


def file_digest(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()
    except OSError as error:
        raise UserError(f"{file} cannot be read: {error.strerror}.") from error
