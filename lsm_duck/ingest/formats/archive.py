"""The files in a zip, read without unpacking it to the disk."""

import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from lsm_duck.core.errors import UserError

MAX_FILES = 1000


class DamagedZipError(UserError):
    pass


class Archive:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        if len(archive.infolist()) > MAX_FILES:
            raise UserError(f"holds more than {MAX_FILES:,} files, the limit. Unpack it.")
        files = {PurePosixPath(i.filename): i for i in archive.infolist() if not i.is_dir()}
        # macOS adds a hidden twin to each file that it packs.
        self._entries = {file: entry for file, entry in files.items() if file.name[:1] != "."}
        self.files = sorted(self._entries)

    def require_within(self, most_bytes: int, *files: PurePosixPath) -> None:
        """By the sizes that the zip states, beyond which Python unpacks nothing."""
        if (size := sum(self._entries[file].file_size for file in files)) > most_bytes:
            raise UserError(
                f"{'its ' + files[0].name + ' ' if len(files) == 1 else ''}unpacks to "
                f"{size / 1e6:,.0f} MB, and the limit is {most_bytes / 1e6:,.0f} MB."
            )

    def open(self, file: PurePosixPath, most_bytes: int) -> IO[bytes]:
        self.require_within(most_bytes, file)
        if self._entries[file].flag_bits & 1:
            raise UserError("needs a password. Unpack it.")
        return self._archive.open(self._entries[file])

    def check(self, file: PurePosixPath) -> None:
        """Raises if it is damaged, which its checksum shows only once it is read to its end."""
        with self._archive.open(self._entries[file]) as stream:
            while stream.read(1 << 24):
                pass


@contextmanager
def open_zip(file: Path | IO[bytes]) -> Iterator[Archive]:
    try:
        with ZipFile(file) as archive:
            yield Archive(archive)
    except (BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError) as error:
        raise DamagedZipError("is a damaged or incomplete zip. Download it again.") from error
    except NotImplementedError as error:
        raise UserError(f"is packed in a way that cannot be read ({error}). Unpack it.") from error
