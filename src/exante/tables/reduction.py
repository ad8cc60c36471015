"""Reduce an aggregate's cases to one value for each group."""

import ast

import polars as pl

from exante.plan.expressions import function_of
from exante.tables.aggregates import TAKE_SORTED, ZERO_WHEN_EMPTY
from exante.tables.compiler import settings_of
from exante.tables.results import ALL, VALUE
from exante.tables.table import WEIGHT
from exante.tables.values import finite

UNDEFINED = "\0undefined"
"""Whether a case's value, or its `where`, is undefined."""


def reduce_cases(call: ast.Call, cases: pl.DataFrame, groups: pl.DataFrame) -> tuple[pl.DataFrame, str | None]:
    """The groups with their VALUE, and why one is undefined though its cases are not."""
    function, cause = function_of(call), None
    aggregation = function.compute(pl.col(WEIGHT), pl.col(VALUE), **settings_of(call)).alias(VALUE)
    # A constant among several keys only slows the grouping.
    keys = [key for key in groups.columns if key != ALL] or [ALL]
    cases = cases.sort(VALUE) if function.name in TAKE_SORTED else cases
    reduced = cases.group_by(keys).agg(aggregation, pl.col(UNDEFINED).any())
    reduced = groups.join(reduced, on=keys, how="left", maintain_order="left")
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
