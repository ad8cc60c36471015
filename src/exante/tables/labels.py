"""Guards against a label that silently matches nothing, through a slip in the plan or in the file."""

import re
from collections.abc import Collection

import polars as pl

from exante.errors import DataError, nearest, quoted
from exante.tables.table import Table


def refuse_mixed_case(table: Table, column: str, wanted: Collection[str] | None = None) -> None:
    """Refuse labels that differ only in letter case: from each other, or from one of `wanted`."""
    values = table.values(column)
    if values.kind != "label":
        return
    held = values.labels().unique().drop_nulls()
    allowed = pl.Series([*table.allowed.get(table.require(column), ())], dtype=pl.String)
    spellings = pl.concat([held, pl.Series(list(wanted or ()), dtype=pl.String)]).unique().sort()
    if wanted is not None:
        spellings = spellings.filter(spellings.str.to_lowercase().is_in([label.lower() for label in wanted]))
    spellings = spellings.filter(spellings.str.to_lowercase().is_duplicated())
    for odd in spellings.filter(~spellings.is_in(allowed.implode()) & spellings.is_in(held.implode())):
        others = [label for label in spellings if label.lower() == odd.lower() and label != odd]
        if odd not in (wanted or ()):
            values.refuse(
                values.labels() == odd,
                f"which differs from {quoted(others)} only in letter case. Spell them alike, or use "
                f"lower({column}). If they are different labels, list both in the table's contract.",
            )


def check_label(table: Table, column: str, label: str, planned: Collection[str]) -> str | None:
    """Refuse a label that looks like a slip. Return a warning if it merely matches no row.

    `planned` is every label that the plan quotes: a near neighbour among them is meant to be different.
    """
    refuse_mixed_case(table, column, [label])
    if (table.values(column).labels() == label).any():
        return None
    held = table.ever_held(column)
    if label in held:
        return None
    if allowed := table.allowed.get(table.require(column)):
        raise DataError(f'The contract does not allow "{label}" in "{column}". Use one of {quoted(allowed)}.')
    similar = [other for other in held[:5000] if other not in planned and _could_be_slip(label, other)]
    if match := nearest(label, similar, 0.8):
        raise DataError(
            f'No row has "{label}" in "{column}". Did you mean "{match}"? '
            "If the label is right and may not occur, list it in the table's contract."
        )
    return f'No row has "{label}" in "{column}"' + (f", which holds {quoted(held)}." if 0 < len(held) <= 8 else ".")


def _could_be_slip(label: str, other: str) -> bool:
    # "incorrect" is no slip for "correct", nor "wave 2" for "wave 1".
    return abs(len(label) - len(other)) <= 1 and re.sub(r"\d", "", label) != re.sub(r"\d", "", other)
