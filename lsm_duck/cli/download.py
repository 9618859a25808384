"""Download the PLUMBER2 towers from a THREDDS server."""

import errno
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http.client import HTTPException, HTTPResponse, IncompleteRead
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen
from xml.etree import ElementTree

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from lsm_duck import __version__
from lsm_duck.core.errors import UserError

COLLECTION = "ks32/CLEX_Data/PLUMBER2/v1-0"
KINDS = ("Met", "Flux")
MAX_LISTING_BYTES = 10 << 20
MAX_FILE_BYTES = 1 << 30
TIMEOUT_SECONDS = 60
FIRST_WAIT_SECONDS = 1.0
_DISK_FAULTS = (errno.ENOSPC, errno.EACCES, errno.EROFS, errno.EISDIR)

T = TypeVar("T")


@dataclass(frozen=True)
class Remote:
    site: str
    url: str
    # Below the target folder. Only a plain file name is ever taken from the listing.
    path: Path


def list_towers(server: str, retries: int) -> tuple[list[Remote], list[str]]:
    """The server's files, and the entries of its listings that are not tower files."""
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?", server, re.ASCII):
        raise UserError(f"`{server}` is not an address such as https://host/thredds.")
    base = server.rstrip("/").removesuffix("/thredds") + "/thredds"
    remotes, ignored = {}, []
    for kind in KINDS:
        url = f"{base}/catalog/{COLLECTION}/{kind}/catalog.xml"
        for url_path in _retry(url, retries, partial(_read_listing, url)):
            *folders, name = url_path.split("/")
            tower = re.fullmatch(rf"([A-Za-z0-9][A-Za-z0-9-]*)_[\w.-]*{kind}\.nc", name, re.ASCII)
            if tower and ".." not in folders:
                address = f"{base}/fileServer/{quote(url_path.lstrip('/'))}"
                remotes[kind, name] = Remote(tower[1], address, Path(kind, name))
            else:
                ignored.append(url_path)
    if not remotes:
        raise UserError(f"{base} lists no PLUMBER2 tower files.")
    return sorted(remotes.values(), key=lambda remote: remote.site), ignored


def download(
    remote: Remote, folder: Path, retries: int, report: Callable[[int, int | None], None]
) -> None:
    """The file takes its name only when whole. `report` gets the bytes held and their total."""
    target = folder / remote.path
    target.parent.mkdir(parents=True, exist_ok=True)
    part = target.with_name(f".{target.name}.part")
    _retry(remote.url, retries, lambda: _continue(remote.url, part, report))
    with part.open("rb") as file:
        is_page = file.read(200).lstrip()[:1] in (b"<", b"")
    _version_file(part).unlink(missing_ok=True)
    if is_page:
        part.unlink()
        raise UserError(f"{remote.url} gave a web page or nothing in place of the file.")
    part.replace(target)


def _retry(url: str, retries: int, attempt: Callable[[], T]) -> T:
    retrying = Retrying(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_attempt(1 + retries),
        wait=wait_exponential(FIRST_WAIT_SECONDS, max=30),
        reraise=True,
    )
    try:
        return retrying(attempt)
    except (OSError, HTTPException) as error:
        raise UserError(f"Could not download {url}: {error}.") from error


def _may_pass(error: BaseException) -> bool:
    """A fault of the network or the server may; a wrong address or a full disk will not."""
    if isinstance(error, HTTPError):
        return error.code >= 500 or error.code in (408, 429)
    on_disk = getattr(error, "errno", None) in _DISK_FAULTS
    return isinstance(error, OSError | HTTPException) and not on_disk


def _open(url: str, headers: dict[str, str]) -> HTTPResponse:
    request = Request(url, headers={"User-Agent": f"lsm-duck/{__version__}", **headers})
    return urlopen(request, timeout=TIMEOUT_SECONDS)


def _read_listing(url: str) -> list[str]:
    with _open(url, {}) as response:
        text = response.read(MAX_LISTING_BYTES)
        if len(text) == MAX_LISTING_BYTES:
            raise UserError(f"{url} is larger than {MAX_LISTING_BYTES >> 20} MB, the limit.")
        if response.length:
            raise IncompleteRead(text, response.length)
    try:
        return [path for e in ElementTree.fromstring(text).iter() if (path := e.get("urlPath"))]
    except ElementTree.ParseError as error:
        raise UserError(f"{url} is not a THREDDS listing ({error}).") from error


def _version_file(part: Path) -> Path:
    """Holds the server's tag for the file, so that halves of two versions are never joined."""
    return part.with_suffix(".version")


def _continue(url: str, part: Path, report: Callable[[int, int | None], None]) -> None:
    held = part.stat().st_size if part.exists() else 0
    version = _version_file(part).read_text() if _version_file(part).exists() else ""
    headers = {"Range": f"bytes={held}-"} | ({"If-Range": version} if version else {})
    try:
        response = _open(url, headers if held else {})
    except HTTPError as error:
        if error.code != 416 or not held:
            raise
        part.unlink()
        return _continue(url, part, report)
    with response:
        tag = response.headers.get("ETag") or response.headers.get("Last-Modified") or ""
        span = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
        if response.status != 206:
            held, total = 0, response.length
        elif span and int(span[1]) == held and version in ("", tag):
            total = int(span[2])
        else:
            part.unlink(missing_ok=True)
            raise HTTPException("the server sent another part of the file than was asked for")
        _version_file(part).write_text(tag)
        _receive(response, part, held, total, report)
    return None


def _receive(
    response: HTTPResponse,
    part: Path,
    held: int,
    total: int | None,
    report: Callable[[int, int | None], None],
) -> None:
    with part.open("ab" if held else "wb") as file:
        while max(held, total or 0) <= MAX_FILE_BYTES and (block := response.read1(1 << 18)):
            held += file.write(block)
            report(held, total)
    if max(held, total or 0) > MAX_FILE_BYTES:
        part.unlink()
        raise UserError(f"{response.url} is larger than 1 GB, the limit for a tower file.")
    if total is not None and held != total:
        raise HTTPException(f"the connection closed after {held:,} of {total:,} bytes")
    if total is None and not response.chunked:
        # With no length, a dropped connection looks like the end, so the file itself is checked.
        from lsm_duck.ingest.formats.netcdf import open_dataset

        open_dataset(part).close()
