"""Where things lie in a lake's folder."""

from functools import cache
from urllib.parse import quote

FORMAT = 1
MANIFEST = "lake.json"
STORE = "_store"
VERSIONS = f"{STORE}/versions"


def partition(model: str | None = None, site: str | None = None) -> str:
    """The Hive folders, such as `model=CABLE/site=AU-Lit/`, that hold a model's or site's file."""
    return _folder("model", model) + _folder("site", site)


@cache
def _folder(column: str, name: str | None) -> str:
    return "" if name is None else f"{column}={quote(name, safe='')}/"
