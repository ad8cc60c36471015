"""Read a data file into a table, whatever its format and however it was saved."""

import codecs
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from exante.errors import DataError, counted, quoted
from exante.tables import delimited, records
from exante.tables.table import LINE, SOURCE, Table


@dataclass(frozen=True)
class Layout:
    """What the plan says about how its file is written."""

    missing: tuple[str, ...] = ()
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    header_row: int | None = None


@dataclass(frozen=True)
class Reading:
    table: Table
    notes: list[str]
    """What was skipped."""


def read_table(name: str, root: Path, path: str, layout: Layout) -> Reading:
    content = _as_utf8((root / path).read_bytes(), layout.encoding, path)
    if not content.strip():
        raise DataError(f"{path} is empty. It needs a header and at least one row.")
    decimal, titles, blank = layout.decimal, 0, 0
    if Path(path).suffix.lower() in (".jsonl", ".ndjson"):
        (frame, blank), unit = records.read_json_lines(content, path), "line"
    else:
        separator = delimited.SEPARATORS[layout.separator] if layout.separator else delimited.find_separator(content)
        cells, titles = delimited.read_delimited(content, separator, layout.header_row, path)
        frame, unit = _under_header(cells, path), "row"
        decimal = decimal or ("either" if separator == ";" else None)
    frame = tidy(frame)
    rows = frame.filter(~pl.all_horizontal(pl.lit(True), pl.exclude(LINE).is_null()))
    if rows.is_empty():
        raise DataError(f"{path} has no rows. Add them, or delete the file until there are some.")
    notes = [f"{path}: skipped {counted(titles, 'row')} above the header."] if titles else []
    if blank := blank + frame.height - rows.height:
        notes.append(f"{path}: skipped {counted(blank, 'empty row')}.")
    rows = _blank_out(rows, layout.missing).with_columns(pl.lit(f"{path} {unit}").alias(SOURCE))
    return Reading(Table(name, rows, dict.fromkeys(rows.columns, decimal) if decimal else {}), notes)


def _as_utf8(content: bytes, encoding: str, path: str) -> bytes:
    advice = "Save it as UTF-8, or name its encoding under the step that loads it: | encoding | cp1252 | or utf-16"
    try:
        if encoding != "utf-8" or not content.isascii():
            content = content.decode(encoding).encode()
    except LookupError:
        raise DataError(f'There is no encoding "{encoding}". Use a name such as utf-8, utf-16 or cp1252.') from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DataError(f"{path} line {line} is not {encoding.upper()} text. {advice}") from None
    if b"\0" in content:
        raise DataError(f"{path} is not {encoding.upper()} text: it holds NUL bytes. {advice}")
    return content.removeprefix(codecs.BOM_UTF8)


def _under_header(cells: pl.DataFrame, path: str) -> pl.DataFrame:
    """Name the columns by the first row."""
    line, *headings = cells.row(0)
    names = [" ".join((heading or "").split()) for heading in headings]
    rows = cells.slice(1)
    if twice := [name for name, times in Counter(names).items() if name and times > 1]:
        raise DataError(f"{path} row {line} has the heading {quoted(twice)} more than once. Give each column its own.")
    named = [(column, heading) for column, heading in zip(cells.columns[1:], headings, strict=True) if heading]
    if len(named) > 1 and len(again := rows.filter(pl.col(column) == heading for column, heading in named)):
        raise DataError(f"{path} row {again[LINE][0]} repeats the header. Delete that row.")
    return rows.rename({str(index): name or f"column {index + 1}" for index, name in enumerate(names)})


def tidy(frame: pl.DataFrame) -> pl.DataFrame:
    """Give nested fields dotted names, trim spaces, and make empty text missing."""
    while nested := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        frame = frame.unnest(nested, separator=".")
    frame = frame.cast({name: pl.String for name, dtype in frame.schema.items() if dtype == pl.Null})
    trimmed = pl.col(pl.String).str.strip_chars()
    return frame.with_columns(pl.when(trimmed != "").then(trimmed).name.keep())


def _blank_out(frame: pl.DataFrame, missing: tuple[str, ...]) -> pl.DataFrame:
    if not missing:
        return frame
    numbers = pl.Series(missing).cast(pl.Float64, strict=False).drop_nulls().implode()
    text, numeric = pl.col(pl.String), pl.selectors.numeric().exclude(LINE).as_expr()
    return frame.with_columns(
        pl.when(~text.is_in(missing)).then(text).name.keep(),
        pl.when(~numeric.cast(pl.Float64).is_in(numbers)).then(numeric).name.keep(),
    )
