"""Columns that must identify a row."""

import polars as pl

from exante.errors import DataError, quoted
from exante.tables.results import visible
from exante.tables.table import Table


def refuse_duplicates(table: Table, keys: pl.DataFrame, remedy: str) -> None:
    """Raise if two rows have the same keys. `keys` is row for row with the table."""
    # Equal keys have equal hashes, and counting hashes is several times quicker.
    if keys.is_empty() or keys.hash_rows().n_unique() == keys.height:
        return
    repeats = keys.select(~pl.struct(pl.all()).is_first_distinct()).to_series().arg_true()
    if repeats.is_empty():
        return
    again = repeats[0]
    first = keys.select(pl.all_horizontal(pl.col(key.name) == key[again] for key in keys)).to_series().arg_true()[0]
    shared = " and ".join(f"{name} {quoted([keys[name][again]])}" for name in visible(keys.columns))
    others = f", and {len(repeats) - 1:,} more rows repeat others" if len(repeats) > 1 else ""
    raise DataError(
        f"{table.place(again)} is a duplicate of {table.place(first)}: both have {shared}{others}. {remedy}"
    )
