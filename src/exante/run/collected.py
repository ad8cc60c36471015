"""Put what was collected on the record."""

from collections import Counter
from typing import TYPE_CHECKING

import polars as pl

from exante.run.record import CollectionRecord, ModelRecord, RunRecord
from exante.tables.table import Table

if TYPE_CHECKING:
    from exante.run.collecting import Collector


def model_records(name: str, answers: Table) -> list[ModelRecord]:
    frame = answers.frame

    def tally(column: pl.Series) -> dict[str, int]:
        return dict(Counter(column.drop_nulls().cast(pl.String)).most_common())

    return [
        ModelRecord(
            table=name,
            name=rows["model"][0],
            units=rows.height,
            statuses=tally(rows["status"]),
            routes=tally(rows["route"]),
            answered_by=tally(rows["answered_by"]),
            digests=tally(rows["digest"]),
            cost=None if rows["cost"].has_nulls() else float(rows["cost"].sum()),
        )
        for rows in frame.select("model", "status", "route", "answered_by", "digest", "cost").partition_by("model")
    ]


def collection_record(collector: "Collector") -> CollectionRecord:
    ledger, account = collector.ledger, collector.account
    return CollectionRecord(
        ledger=ledger.chain.path,
        entries=ledger.chain.entries,
        hash=ledger.chain.hash.decode(),
        pilot=collector.freeze is None and account.attempts > 0,
        counters=account.counters(),
        unpriced_calls=account.unpriced,
        held=sum(account.reserved.values()),
        pilot_calls=account.other_calls[None],
        void_calls=account.other_calls.total() - account.other_calls[None],
        runs=[
            RunRecord(
                **run.start.model_dump(include={"time", "table", "revision", "exante", "torn"}),
                ended="killed" if run.stop is None else "halted" if run.stop.halt else "finished",
                halt=run.stop.halt if run.stop else None,
                rule=run.stop.rule if run.stop else None,
            )
            for run in account.runs
        ],
    )
