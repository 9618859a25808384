"""`report`: the page's parts and its content, put together in one file."""

import gzip
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from string import Template

from lsm_duck.core.errors import UserError
from lsm_duck.core.paths import user_path
from lsm_duck.lake.files import atomic
from lsm_duck.lake.outputs import check_outputs
from lsm_duck.lake.reader import Lake, find_lake
from lsm_duck.reporting.html.content import content

ASSETS = Path(__file__).parent / "assets"
# They make one script, in which each may use those before it.
SCRIPTS = (
    "data", "address", "elements", "sql", "format", "scales", "table", "chart", "heatmap", "map",
    "cycles", "overview", "conditions", "diagnosis", "change", "explorer", "filters", "sites",
    "findings", "provenance", "main",
)  # fmt: skip
SIGNATURE = b'<meta name="generator" content="lsm-duck">'


def report(
    lake: str | Path | None = None,
    output: str | Path = "report.html",
    catalog: str | Path = "data_catalog.yaml",
    *,
    compare: tuple[str, str] | None = None,
) -> Path:
    """Write the report of a lake or bundle, and return its path. Only a report is overwritten.

    `compare` names a baseline and a candidate, and adds what changed from one to the other.
    """
    opened, path = Lake(find_lake(lake, catalog)), user_path(output)
    _check_output(path)
    check_outputs([path], opened, catalog)
    script = "\n".join(_asset(f"{name}.js") for name in SCRIPTS)
    page = Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        # Users' text is in here alone, where nothing in it can be taken for markup.
        content=b64encode(gzip.compress(content(opened, compare).encode(), 3, mtime=0)).decode(),
    )
    with atomic(path.resolve()) as partial:
        partial.write_bytes(page.encode())
    return path


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _check_output(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(1000)
        if head and SIGNATURE not in head:
            raise UserError(f"{path} exists and is not a report. Give --output another name.")
    elif path.exists():
        raise UserError(f"{path} is not a file. Give --output a name such as report.html.")
