"""The two arms of a comparison, and the pairs that are matched across them."""

from dataclasses import replace

import numpy as np
import polars as pl

from exante.errors import DataError, counted, quoted, suggest
from exante.run.clause import RunningClause
from exante.run.samples.cases import require_whole_cases
from exante.run.samples.outcomes import ARM, OUTCOMES, is_missing, leave_out
from exante.tables.groups import FIRST
from exante.tables.keys import refuse_duplicates
from exante.tables.labels import refuse_mixed_case, stray_spelling
from exante.tables.results import GROUP
from exante.tables.table import Table
from exante.tables.values import Values

_CASE = "\0case"


def in_arms(clause: RunningClause, table: Table) -> Table:
    """The rows of the two arms, with FIRST."""
    if clause.design.compares_the_pair:
        return table
    assert clause.design.comparison
    *levels, column = clause.design.comparison
    labels, levels = table.keys([column], "puts it in an arm").to_series(), [level_in(table, column, x) for x in levels]
    first, second = (labels == level for level in levels)
    table = replace(table, frame=table.frame.with_columns(first.alias(FIRST), first.alias(ARM)))
    if (first | second).all():
        return table
    for level in levels:
        if complaint := stray_spelling(table, column, level, clause.plan.names):
            raise DataError(complaint)
    arms = replace(table, frame=table.frame.filter(first | second))
    others = quoted(sorted(set(table.grouped([column])[0][column]) - set(levels)), 4)
    clause.note(f"Not compared: {counted(table.size - arms.size, 'row')} of {others}.")
    return arms


def level_in(table: Table, column: str, level: str) -> str:
    """The label by which the column holds a level that the plan names."""
    kind = table.values(column).kind
    if kind in ("number", "truth"):
        level = Values(Values(pl.Series([level]), f'The level of "{column}"').read_as(kind)).labels()[0]
    refuse_mixed_case(table, column, [level])
    if not (table.values(column).labels() == level).any() and level not in (held := table.ever_held(column)):
        raise DataError(f'"{table.name}" has no "{level}" in "{column}". {suggest(level, held)}')
    return level


def matched(clause: RunningClause, table: Table, columns: list[str], noun: str = "pair") -> Table:
    """From a row for each side, with FIRST, to a row for each pair, with both OUTCOMES."""
    keys = table.keys(columns, f"matches its {noun}").with_columns(table.frame[GROUP], table.frame[FIRST])
    pair = keys.with_row_index(_CASE).select(pl.col(_CASE).min().over(columns)).to_series().to_numpy().astype(np.int64)
    number = table.frame[GROUP].to_numpy() * (pair.max(initial=0) + 1) + pair
    number = number if number.max(initial=0) < 4 * len(number) else np.unique(number, return_inverse=True)[1]
    if np.bincount(2 * number + table.frame[FIRST].to_numpy()).max(initial=0) > 1:
        refuse_duplicates(table, keys, f"A {noun} has one row on each side. Match on more columns, or summarise first.")
    case, alone = pl.Series(_CASE, number), pl.Series(np.bincount(number)[number] == 1)
    require_whole_cases(table, case, noun, columns)
    if alone.any() and "incomplete" not in clause.design.left_out:
        row, count = alone.arg_true()[0], int(alone.sum())
        raise DataError(
            f"{table.place(row)} ({quoted(keys.drop(GROUP, FIRST).row(row))}) has no partner on the other side; there "
            f"{'is' if count == 1 else 'are'} {counted(count, f'incomplete {noun}')}. "
            f'Add the partner, or state a policy: "incomplete {noun}s are left out".'
        )
    table = leave_out(clause, table.with_column(_CASE, case), alone, "row", f"of incomplete {noun}s")
    is_missing(clause, table)
    second = table.frame.filter(~pl.col(FIRST)).select(_CASE, pl.col(OUTCOMES[0]).alias(OUTCOMES[1]))
    first = table.frame.filter(FIRST).drop(FIRST, ARM, strict=False)
    return replace(table, frame=first.join(second, on=_CASE, maintain_order="left"))
