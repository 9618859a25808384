"""What every format looks like to the rest of ingest."""

from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from lsm_duck.ingest.formats.clock import Stamps
from lsm_duck.ingest.formats.lookup import NameLookup
from lsm_duck.ingest.known_models import KnownModel
from lsm_duck.ingest.subject import Subject


class File(Protocol):
    path: Path
    subject: Subject
    names: NameLookup
    is_table: bool
    model: KnownModel | None

    def own_name(self, variable: str) -> str | None: ...
    def attributes(self, name: str) -> dict[str, Any]: ...
    def stamps(self, example: str) -> Stamps: ...
    def series(self, name: str, summable: bool = True) -> NDArray: ...
    def facts(self) -> dict[str, Any]: ...
