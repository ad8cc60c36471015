"""What an expression can see."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from exante.errors import PlanError
from exante.plan.expressions import Reference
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

    @property
    def rows(self) -> Table:
        if self.table is None:
            raise PlanError('This step needs a table. Before it, write: Given the table "NAME" from "PATH"')
        return self.table
