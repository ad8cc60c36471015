"""The groups that `for each` makes."""

from dataclasses import dataclass

import polars as pl

from exante import limits
from exante.errors import quoted
from exante.tables.labels import refuse_mixed_case
from exante.tables.results import ALL, ungrouped
from exante.tables.table import Table
from exante.tables.values import as_labels


@dataclass(frozen=True)
class Grouping:
    columns: tuple[str, ...] = ()

    @property
    def keys(self) -> tuple[str, ...]:
        return (ALL, *self.columns)

    def rows(self, table: Table) -> Table:
        """The rows, each with the keys of its group."""
        return table

    def groups(self, table: Table | None, *, limited: bool = True) -> pl.DataFrame:
        """One row for each group, in order of label. A group that this clause's filters emptied is among them."""
        if not self.columns or table is None:
            return ungrouped()
        groups = table.keys(self.columns, "puts it in a group").unique()
        for column in self.columns:
            refuse_mixed_case(table, column)
        before = table.unfiltered
        if before is not None and all(table.require(column) in before for column in self.columns):
            emptied = pl.DataFrame([as_labels(before[table.require(c)]).alias(c) for c in self.columns])
            groups = pl.concat([groups, emptied.drop_nulls()]).unique()
        if limited:
            what = f"The groups of {quoted(self.columns)}"
            limits.refuse_past(limits.GROUPS, groups.height, what, "Inside an expression, by= has no such limit.")
        return in_label_order(groups).with_columns(pl.lit(True).alias(ALL))


def in_label_order(keys: pl.DataFrame) -> pl.DataFrame:
    """Numbers first and by size, then other labels alphabetically."""
    order = [by for key in keys for by in (key.cast(pl.Float64, strict=False), key)]
    return keys.sort([pl.lit(by).alias(str(i)) for i, by in enumerate(order)], nulls_last=True)
