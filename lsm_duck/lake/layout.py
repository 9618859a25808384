"""Where things lie in a lake's folder."""

from functools import cache
from pathlib import Path
from urllib.parse import quote

from lsm_duck.core.errors import UserError
from lsm_duck.core.paths import user_path
from lsm_duck.lake.tables import DEFINITIONS

FORMAT = 1
MANIFEST = "lake.json"
STORE = "_store"
VERSIONS = f"{STORE}/versions"
# A bundle has these beside its tables.
CHECKSUMS = "SHA256SUMS"
README, DICTIONARY, LICENCE = "README.md", "data_dictionary.csv", "DATA_LICENCE.md"
BUNDLE_DOCUMENTS = README, DICTIONARY, LICENCE


def locate(folder: str | Path) -> Path:
    """A lake's absolute path. DuckDB reads a parent such as `Tair=2` as that column's value."""
    path = user_path(folder).resolve()
    columns = {c.name.lower() for t in DEFINITIONS.values() if t.partitions for c in t.columns}
    for part in path.parts:
        name, equals, _ = part.partition("=")
        if equals and name.lower() in columns:
            raise UserError(
                f"{path} lies in a folder named {part}, which reads as a partition and would "
                f"replace the column {name}. Put the lake elsewhere, or rename that folder."
            )
    return path


def partition(model: str | None = None, site: str | None = None) -> str:
    """The Hive folders, such as `model=CABLE/site=AU-Lit/`, that hold a model's or site's file."""
    return _folder("model", model) + _folder("site", site)


@cache
def _folder(column: str, name: str | None) -> str:
    return "" if name is None else f"{column}={quote(name, safe='')}/"
