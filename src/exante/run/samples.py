"""Turn a table and a design into the arrays that a method takes, group by group."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from exante import limits
from exante.errors import DataError, counted, quoted, suggest
from exante.run.design import Design
from exante.tables.keys import refuse_duplicates
from exante.tables.labels import refuse_mixed_case
from exante.tables.results import visible
from exante.tables.table import WEIGHT, Table
from exante.tables.values import Values

GROUP = "\0group"
"""The position of the row's group."""
FIRST = "\0first"
"""Whether the row is in the first arm of the comparison."""
Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Cases:
    """What a method counts as its n: rows, pairs or rated units."""

    table: Table
    """One row for each case, with its GROUP."""
    columns: tuple[Array, ...]
    """The values, case by case."""
    arrange: Callable[..., tuple[Any, ...]] = lambda *columns: columns
    """Makes the method's arguments from some of the cases."""

    def by_group(self, groups: int) -> Iterator[Array]:
        """The positions of each group's cases, each as many times as it counts."""
        frame = self.table.frame
        group = frame[GROUP].to_numpy()
        order = np.argsort(group, kind="stable")
        if WEIGHT in frame:
            limits.refuse_past(limits.COUNTED_ROWS, self.table.size, "The counted rows", "Use an expression instead.")
            order = np.repeat(order, frame[WEIGHT].to_numpy()[order])
        yield from np.split(order, np.searchsorted(group[order], np.arange(1, groups))) if groups else ()

    def arguments(self, positions: Array) -> tuple[Any, ...]:
        return self.arrange(*(column[positions] for column in self.columns))


@dataclass
class Sampler:
    design: Design
    kind: str
    """What the outcome is read as."""

    def cases(self, shape: str, table: Table, groups: pl.DataFrame) -> Cases:
        table = self.design.grouping.rows(table)
        if WEIGHT in table.frame:
            table = replace(table, frame=table.frame.filter(pl.col(WEIGHT) > 0))
        if names := visible(self.design.grouping.keys):
            numbered = groups.select(names).with_row_index(GROUP)
            group = table.keys(names, "puts it in a group").join(numbered, on=names, how="left", maintain_order="left")
            table = table.with_column(GROUP, group[GROUP])
        else:
            table = table.with_column(GROUP, pl.zeros(table.frame.height, pl.UInt8, eager=True))
        return {"one sample": self._one_sample, "two arms": self._two_arms, "pairs": self._pairs}[shape](table)

    def _one_sample(self, table: Table) -> Cases:
        return Cases(table, self._outcomes(table))

    def _two_arms(self, table: Table) -> Cases:
        table = self._arms(table)
        columns = (*self._outcomes(table), table.frame[FIRST].to_numpy())
        return Cases(table, columns, lambda x, first: (x[first], x[~first]))

    def _pairs(self, table: Table) -> Cases:
        if len(self.design.outcome) == 2:
            return Cases(table, self._outcomes(table))
        table = self._arms(table)
        (outcome,) = self._outcomes(table)
        keys = table.keys(self.design.pairs, "matches its pair").with_columns(table.frame[GROUP], table.frame[FIRST])
        refuse_duplicates(table, keys, "A pair has one row in each arm. Match on more columns, or summarise first.")
        if WEIGHT in table.frame and (table.frame[WEIGHT] != 1).any():
            raise DataError("Rows that count several times cannot be matched. Put the two outcomes in two columns.")
        on, position = [*self.design.pairs, GROUP], "\0position"
        first, second = (keys.with_row_index(position).filter(pl.col(FIRST) == arm) for arm in (True, False))
        pairs = first.join(second, on=on, how="full", suffix="2", maintain_order="left_right")
        alone = pairs.filter(pl.any_horizontal(pl.col(position, f"{position}2").is_null()))
        if alone.height:
            row = alone.select(pl.coalesce(position, f"{position}2").min()).item()
            raise DataError(
                f"{table.place(row)} ({quoted(keys.select(self.design.pairs).row(row))}) has no partner in the other "
                f"arm; there {'is' if alone.height == 1 else 'are'} {counted(alone.height, 'incomplete pair')}. "
                "Add the partner, or exclude the row."
            )
        a, b = pairs[position].to_numpy(), pairs[f"{position}2"].to_numpy()
        return Cases(replace(table, frame=table.frame[a]), (outcome[a], outcome[b]))

    def _arms(self, table: Table) -> Table:
        """The rows of the two arms, with FIRST."""
        assert self.design.comparison
        *levels, column = self.design.comparison
        labels = table.keys([column], "puts it in an arm").to_series()
        first, second = (labels == level_in(table, column, level) for level in levels)
        return replace(table, frame=table.frame.with_columns(first.alias(FIRST)).filter(first | second))

    def _outcomes(self, table: Table) -> tuple[Array, ...]:
        columns = []
        for name in self.design.outcome:
            series = table.values(name).read_as(self.kind)
            if series.has_nulls():
                rows = series.is_null().arg_true()
                raise DataError(
                    f'The outcome "{name}" is missing or undefined in {counted(len(rows), "row")}, first at '
                    f"{table.place(rows[0])}. Fill it in, or exclude rows where missing({name})."
                )
            columns.append(series.to_numpy())
        return tuple(columns)


def level_in(table: Table, column: str, level: str) -> str:
    """The label by which the column holds a level that the plan names."""
    kind = table.values(column).kind
    if kind in ("number", "truth"):
        level = Values(Values(pl.Series([level]), f'The level of "{column}"').read_as(kind)).labels()[0]
    refuse_mixed_case(table, column, [level])
    if not (table.values(column).labels() == level).any() and level not in (held := table.ever_held(column)):
        raise DataError(f'"{table.name}" has no "{level}" in "{column}". {suggest(level, held)}')
    return level
