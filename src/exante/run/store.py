"""The tables that last from clause to clause, as the exclusions so far have left them."""

from dataclasses import dataclass, field, replace

import polars as pl

from exante.errors import DataError, suggest
from exante.run.evidence import Evidence
from exante.tables.table import ROW, Table


@dataclass
class Store:
    evidence: Evidence
    tables: dict[str, Table] = field(default_factory=dict)
    weights: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For a table that a clause has counted as a tally: the column, and that clause."""

    def get(self, name: str) -> Table:
        if name not in self.tables:
            raise DataError(f'No earlier step has made the table "{name}". {suggest(name, self.tables)}')
        return self.tables[name]

    def put(self, table: Table) -> None:
        frame = table.frame.drop(ROW, strict=False).with_row_index(ROW)
        self.tables[table.name] = replace(table, frame=frame, unfiltered=None, original=frame)

    def exclude(self, name: str, rows: pl.Series) -> None:
        self.tables[name] = self.get(name).without(rows)
