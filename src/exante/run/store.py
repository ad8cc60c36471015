"""The tables that last from clause to clause, as the exclusions so far have left them."""

from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import polars as pl

from exante.digests import content_digest, exact_digest, is_pinned
from exante.errors import DataError, DigestError, EvidenceMissingError, suggest
from exante.plan.outline import DataFile
from exante.tables.reading import Layout, read_table
from exante.tables.table import ROW, Table


@dataclass
class Store:
    root: Path
    files: dict[str, DataFile]
    tables: dict[str, Table] = field(default_factory=dict)
    weights: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For a table that a clause has counted as a tally: the column, and that clause."""
    has_read: bool = False

    def get(self, name: str) -> Table:
        if name not in self.tables:
            raise DataError(f'No earlier step has made the table "{name}". {suggest(name, self.tables)}')
        return self.tables[name]

    def put(self, table: Table) -> None:
        frame = table.frame.drop(ROW, strict=False).with_row_index(ROW)
        self.tables[table.name] = replace(table, frame=frame, unfiltered=None, original=frame)

    def load(self, name: str, path: str, layout: Layout) -> list[str]:
        """Read a file, unless an earlier step has. Returns notes on what was skipped."""
        if name in self.tables:
            return []
        self.require(path)
        reading = read_table(name, self.root, path, layout)
        self.put(reading.table)
        self.has_read = True
        return reading.notes

    def exclude(self, name: str, rows: pl.Series) -> None:
        self.tables[name] = self.get(name).without(rows)

    def require(self, path: str) -> None:
        """Raise unless the file is there, and is the one that the plan pins."""
        file, declared = self.root / path, self.files[path]
        if file.is_dir():
            raise DataError(f"{path} is a folder. Name a file in it.")
        if not file.is_file():
            raise EvidenceMissingError(f"{path} is not there. {self._how_to_get(declared)}")
        if declared.sha256 and not is_pinned(file, declared.sha256):
            raise DigestError(
                f"{path} has SHA-256 {exact_digest(file)}, and the plan pins {declared.sha256}. "
                "Move it away, and run: exante fetch"
            )

    def _how_to_get(self, file: DataFile) -> str:
        if file.sha256:
            return "Get it with: exante fetch" + ("" if file.url else " --from FOLDER")
        path = self.root / file.path
        neighbours = [other.name for other in path.parent.glob("*")]
        similar = get_close_matches(path.name, neighbours, n=1, cutoff=0.8)
        return "Put the file there" + (f', or did you mean "{similar[0]}"?' if similar else ".")

    @cached_property
    def digests(self) -> dict[str, str | None]:
        paths = {path: self.root / path for path in sorted(self.files)}
        return {path: content_digest(file.read_bytes()) if file.is_file() else None for path, file in paths.items()}
