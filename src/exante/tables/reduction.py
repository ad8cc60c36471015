"""Reduce an aggregate's cases to one value for each group."""

import ast

import polars as pl

from exante.plan.expressions import function_of
from exante.tables.aggregates import TAKE_SORTED, ZERO_WHEN_EMPTY
from exante.tables.compiler import settings_of
from exante.tables.results import DRAW, GROUP, VALUE, positions, visible
from exante.tables.table import WEIGHT
from exante.tables.values import finite

UNDEFINED = "\0undefined"
"""Whether a case's value, or its `where`, is undefined."""
_ROWS_WORTH_A_QUERY = 20_000
"""polars reduces a large group about twice as fast alone as in a `group_by`."""


def labels_of(groups: pl.DataFrame) -> pl.DataFrame:
    """The groups, each once though it may come for every draw. A case's GROUP is a position among these."""
    return groups.select(visible(groups.columns)).unique(maintain_order=True) if DRAW in groups else groups


def reduce_cases(call: ast.Call, cases: pl.DataFrame, groups: pl.DataFrame) -> tuple[pl.DataFrame, str | None]:
    """The groups with their VALUE, and why one is undefined though its cases are not."""
    function, cause = function_of(call), None
    aggregation = function.compute(pl.col(WEIGHT), pl.col(VALUE), **settings_of(call)).alias(VALUE)
    keys = [GROUP, DRAW] if DRAW in groups else [GROUP]
    columns = aggregation, pl.col(UNDEFINED).any()
    is_large, needs_order = 0 < groups.height * _ROWS_WORTH_A_QUERY < cases.height, function.name in TAKE_SORTED
    # Where every row counts the same, the values can be sorted apart from their weights.
    sorts_apart = needs_order and is_large and cases[WEIGHT].min() == cases[WEIGHT].max()
    if needs_order and not sorts_apart:
        cases = cases.sort(VALUE)
    if is_large:
        parts = cases.partition_by(keys) if groups.height > 1 else [cases]
        parts = [part.with_columns(part[VALUE].sort()) for part in parts] if sorts_apart else parts
        reduced = pl.concat(part.lazy().select(pl.col(keys).first(), *columns) for part in parts).collect(
            engine="in-memory"
        )
    else:
        reduced = cases.group_by(keys).agg(columns)
    numbered = groups.with_columns(positions(labels_of(groups), groups.columns, groups))
    reduced = numbered.join(reduced, on=keys, how="left", maintain_order="left")
    value: pl.Expr = pl.when(~pl.col(UNDEFINED)).then(pl.col(VALUE))
    if function.name in ZERO_WHEN_EMPTY:
        value = pl.when(pl.col(UNDEFINED).is_null()).then(0.0).otherwise(value)
    elif reduced[UNDEFINED].has_nulls():
        cause = "has no rows to run over"
    series = reduced.select(value.alias(VALUE)).to_series()
    series = finite(series) if series.dtype.is_float() else series
    if (series.is_null() & ~reduced[UNDEFINED]).any():
        cause = cause or f"has no {'single' if function.name == 'only' else 'finite'} value"
    return groups.with_columns(series), cause
