"""What an expression can see."""

import ast
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import polars as pl

from exante.errors import PlanError
from exante.plan.expressions import Reference, references
from exante.tables.groups import Grouping
from exante.tables.results import ResultTable
from exante.tables.table import Table


@dataclass(frozen=True)
class Scope:
    table: Table | None
    lookup: Callable[[Reference], tuple[ResultTable, str] | None] = lambda _: None
    """The result that a reference names and the field meant, or None."""
    results: Collection[str] = ()
    grouping: Grouping = field(default_factory=Grouping)
    warn: Callable[[str], None] = lambda _: None
    note: Callable[[str], None] = lambda _: None
    on_aggregate: Callable[[str, ast.Call, pl.DataFrame, pl.DataFrame], None] | None = None
    """Is told each aggregate's text, call, cases and values."""

    @property
    def rows(self) -> Table:
        if self.table is None:
            raise PlanError('This step needs a table. Before it, write: Given the table "NAME" from "PATH"')
        return self.table

    def mark_in(self, node: ast.expr) -> str | None:
        """The decimal mark of the columns that a tree reads, where their file says something about it."""
        if self.table is None or not self.table.decimals:
            return None
        columns = (self.table.find(str(reference)) for reference in references(node))
        return next(filter(None, (self.table.decimals.get(column or "") for column in columns)), None)
