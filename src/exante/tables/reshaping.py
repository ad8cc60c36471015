"""Give a table other rows: summarise it, stack its columns, or spread one."""

from dataclasses import replace

import polars as pl

from exante import limits
from exante.errors import DataError, PlanError, quoted
from exante.plan.expressions import Expression
from exante.tables.evaluation import Evaluation
from exante.tables.groups import Grouping
from exante.tables.keys import refuse_duplicates
from exante.tables.results import ALL, GROUP, VALUE, positions
from exante.tables.scope import Scope
from exante.tables.table import CLUSTER, LINE, SOURCE, WEIGHT, Table

_SPREAD_COLUMNS = 1000


def summarise(scope: Scope, by: list[str], summaries: dict[str, Expression]) -> Table:
    """One row for each group that has rows."""
    table, grouping = replace(scope.rows, unfiltered=None), Grouping(tuple(by), limited=False)
    frame = grouping.groups(table).drop(ALL)
    for name, expression in summaries.items():
        found = Evaluation(expression, replace(scope, table=table, grouping=grouping)).for_groups()
        if finer := [key for key in found.keys if key not in grouping.keys]:
            raise PlanError(f'"{expression.text}" has a value for each {quoted(finer)}. Summarise by that too.')
        frame = frame.with_columns(found.frame[VALUE][positions(found.frame, by, frame)].alias(name))
    if SOURCE in table.frame:
        firsts = table.keys(by, "puts it in a group").hstack(table.frame.select(SOURCE, LINE)).unique(by, keep="first")
        frame = frame.join(firsts, on=by, how="left", maintain_order="left")
        frame = frame.with_columns(("the summary that starts at " + pl.col(SOURCE)).alias(SOURCE))
    marks = {name: scope.mark_in(expression.tree) for name, expression in summaries.items()}
    marks |= {name: table.decimals.get(table.require(name)) for name in by}
    return replace(table.reshaped(frame), decimals={name: mark for name, mark in marks.items() if mark})


def stack(table: Table, names: list[str], value: str, key: str) -> Table:
    """Wide to long: a row for each row and column."""
    columns = [table.require(name) for name in names]
    if len(set(columns)) < len(columns):
        raise PlanError("A column is stacked twice. Name each once.")
    rest = table.frame.drop(columns)
    _refuse_taken([value, key], replace(table, frame=rest))
    limits.refuse_past(limits.COUNTED_ROWS, rest.height * len(columns), "The stacked rows", "Stack fewer columns.")
    marks = {table.decimals.get(column) for column in columns}
    values = [table.values(name) for name in names]
    kinds = {part.kind for part in values}
    kind = kinds.pop() if len(kinds) == 1 and len(marks) == 1 else "number" if "number" in kinds else "label"
    parts = [
        rest.with_row_index(GROUP).with_columns(pl.lit(part.name).alias(key), part.read_as(kind).alias(value))
        for part in values
    ]
    stacked = table.reshaped(pl.concat(parts).sort(GROUP, maintain_order=True).drop(GROUP))
    mark = next(filter(None, marks), None)
    return replace(stacked, decimals={**table.decimals, **({value: mark} if mark else {})})


def spread(table: Table, value: str, key: str, unit: list[str]) -> tuple[Table, int]:
    """Long to wide, and the number of cells that had no row. Columns that are constant within a unit stay."""
    if WEIGHT in table.frame:
        raise DataError("Rows that count several times cannot be spread. Spread the column of counts instead.")
    keys = table.keys([*unit, key], "says where its value goes")
    refuse_duplicates(table, keys, "A cell holds one value. Name more columns for the row, or summarise first.")
    levels = Grouping((key,), limited=False).groups(table)[key].to_list()
    limits.refuse_past(_SPREAD_COLUMNS, len(levels), f'The labels of "{key}"', "Spread by another column.")
    units = keys.select(unit).unique(maintain_order=True)
    frame = table.frame.with_columns(positions(units, unit, keys))
    column, named = table.require(value), [table.require(name) for name in (value, key)]
    others = [c for c in table.columns if c not in named and not frame[c].dtype.is_nested()]
    varying = frame.group_by(GROUP).agg(pl.col(c).n_unique() for c in others).max()
    kept = [c for c in others if not frame.height or varying[c][0] == 1]
    wide = frame.unique(GROUP, keep="first", maintain_order=True)
    wide = wide.select(GROUP, *kept, *(hidden for hidden in (SOURCE, LINE) if hidden in frame))
    _refuse_taken(levels, replace(table, frame=wide))
    for level in levels:
        cells = frame.filter(keys[key] == level).select(GROUP, pl.col(column).alias(level))
        wide = wide.join(cells, on=GROUP, how="left", maintain_order="left")
    decimals = dict(table.decimals) | (
        dict.fromkeys(levels, table.decimals[column]) if column in table.decimals else {}
    )
    spread_out = replace(table.reshaped(wide.drop(GROUP, CLUSTER, strict=False)), decimals=decimals)
    return spread_out, units.height * keys[key].n_unique() - frame.height


def _refuse_taken(names: list[str], table: Table) -> None:
    taken = [column.casefold() for column in table.columns]
    for name in names:
        if name.casefold() in taken:
            raise DataError(f'There would be two columns named "{name}". Choose another name, or recode the label.')
        taken.append(name.casefold())
