"""Read JSON records into columns."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

import polars as pl

from exante.errors import DataError
from exante.tables.table import LINE


def read_json_lines(content: bytes, path: str) -> tuple[pl.DataFrame, int]:
    """The records with their line numbers, and the number of blank lines."""
    lines = content.count(b"\n") + (not content.endswith(b"\n"))
    with suppress(pl.exceptions.PolarsError):
        # Unless it reads every record first, polars drops a field that appears late.
        frame = pl.read_ndjson(content, infer_schema_length=None)
        if frame.height == lines:
            return frame.with_row_index(LINE, offset=1), 0
    numbered = {number: line for number, line in enumerate(content.split(b"\n"), 1) if line.strip()}
    records = {number: parse_json(line, path, number) for number, line in numbered.items()}
    return from_records(records, f"{path} line"), lines - len(records)


def parse_json(content: bytes, path: str, first_line: int = 1) -> Any:
    try:
        # Python writes NaN into JSON, though JSON has none.
        return json.loads(content, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise DataError(f"{path} line {line} is not JSON: {error.msg} at column {error.colno}. Mend it.") from None
    except RecursionError:
        raise DataError(f"{path} line {first_line} is nested too deeply. Flatten it.") from None


def from_records(records: dict[int, Any], source: str) -> pl.DataFrame:
    """A field that holds different types in different records becomes text."""
    types: dict[tuple[str, ...], set[type]] = defaultdict(set)

    def survey(value: Any, at: tuple[str, ...]) -> None:
        if value is not None:
            types[at].add(float if type(value) is int else type(value))
        for key, inner in value.items() if isinstance(value, dict) else ():
            survey(inner, (*at, key))
        for inner in value if isinstance(value, list) else ():
            survey(inner, (*at, "\0"))

    def settle(value: Any, at: tuple[str, ...]) -> Any:
        if len(types[at]) > 1 and not isinstance(value, str | None):
            return json.dumps(value)
        if isinstance(value, dict):
            return {key: settle(inner, (*at, key)) for key, inner in value.items()}
        return [settle(inner, (*at, "\0")) for inner in value] if isinstance(value, list) else value

    for number, record in records.items():
        if not isinstance(record, dict):
            raise DataError(f'{source} {number} is not a record. Write each row as an object: {{"column": ...}}')
        survey(record, ())
    lines = [json.dumps({**settle(record, ()), "\1": number}) for number, record in records.items()]
    if not lines:
        return pl.DataFrame(schema={LINE: pl.UInt32})
    frame = pl.read_ndjson("\n".join(lines).encode(), infer_schema_length=None)
    return frame.rename({"\1": LINE}).cast({LINE: pl.UInt32})
