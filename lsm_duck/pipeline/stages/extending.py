"""Adding a flux to a step's files, without working out again the fluxes that they have."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Generic

from lsm_duck.lake.parquet import read_table, write_columns
from lsm_duck.lake.tables.definition import Contents
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.steps import Note, Step


class Extension(Generic[Note]):
    """A step that is due, and the finished step of its lineage, if there is one."""

    def __init__(self, session: Session, step: Step[Note]) -> None:
        self.session, self.step = session, step
        self.earlier = session.store.earlier(step)
        known = self.earlier.columns if self.earlier else ()
        self.new_fluxes = tuple(flux for flux in step.columns if flux not in known)

    def complete(
        self, written: Iterable[Path], others: Sequence[tuple[Path, Path]] = ()
    ) -> list[Path]:
        """Add the earlier columns to the files that hold the new ones. Returns the step's files.

        `others` pairs one of the step's files with a file that holds more of its columns.
        """
        session, earlier, sources = self.session, self.earlier, dict[Path, list[Path]]()
        if earlier is None and not others:
            return list(written)
        if earlier:
            for file in session.store.paths([earlier]):
                sources[file.with_name(file.name.replace(earlier.key, self.step.key))] = [file]
        for out, file in (*others, *((file, file) for file in written)):
            sources.setdefault(out, []).append(file)
        table, contents = self.step.kind, session.plan.contents
        session.executor(
            "", [partial(_merge, own, table, contents, out) for out, own in sources.items()]
        )
        return list(sources)


def _merge(files: list[Path], table: str, contents: Contents, out: Path) -> None:
    write_columns(out, table, list(map(read_table, files)), contents)
