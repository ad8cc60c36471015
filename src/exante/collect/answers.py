"""Make a stage's table from the ledger alone."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from typing import Any

import polars as pl

from exante.collect.entries import Attempt, Entry, Failure, Result
from exante.collect.ledger import Ledger
from exante.collect.parsing import parse
from exante.collect.replies import Fault, Reply
from exante.collect.units import Units
from exante.tables.reading import tidy
from exante.tables.table import Table

MEASURED = {"cost": pl.Float64, "input_tokens": pl.Int64, "output_tokens": pl.Int64, "seconds": pl.Float64}
_TOLD = ("finish_reason", "answered_by", "digest", "fingerprint", "route")
_COLUMNS = {"response": pl.String, "status": pl.String, **MEASURED, **dict.fromkeys((*_TOLD, "error"), pl.String)}
_BATCH = 2000


def columns_of(reply: Reply) -> dict[str, Any]:
    return {"response": reply.text, "status": reply.status} | {n: getattr(reply, n) for n in (*MEASURED, *_TOLD)}


def _row(entry: Entry) -> dict[str, Any]:
    if isinstance(entry, Result):
        return entry.columns
    end = parse(entry) if isinstance(entry, Attempt) else entry
    if isinstance(end, Reply):
        return columns_of(end)
    assert isinstance(end, Failure | Fault)
    return {"status": end.status, "cost": end.cost, "error": end.reason}


def _batches(ledger: Ledger, units: Units) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame(schema={"\0unit": pl.Int64, "model": pl.String})
    with ExitStack() as stack:
        entry_at = stack.enter_context(ledger.reading()) if len(units) else ledger.entry_at
        rows = (
            {"\0unit": unit.row} | units.label(unit) | _row(entry_at(ledger.account.finished[unit.key]))
            for unit in units
        )
        while batch := list(islice(rows, _BATCH)):
            yield pl.DataFrame(batch, strict=False, infer_schema_length=None)


def answers(ledger: Ledger, units: Units) -> tuple[Table, list[str]]:
    """The table of a finished stage, and the row's columns that had to give way to its own."""
    frame = pl.concat([*_batches(ledger, units), pl.DataFrame(schema=_COLUMNS)], how="diagonal_relaxed")
    new, table = tidy(frame.drop("\0unit")), units.table
    taken = [old for name in new.columns if (old := table.find(name))]
    for name in taken:
        table = table.renamed(name, f"{table.name}.{name}")
    return table.reshaped(table.frame[frame["\0unit"]].hstack(new)), taken
