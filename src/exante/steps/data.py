"""Data"""

import re
from pathlib import PureWindowsPath
from typing import Annotated, Literal

from annotated_types import Ge

from exante.errors import PlanError
from exante.plan.outline import DataFile, Outline, outlined_by
from exante.plan.vocabulary import given
from exante.run.clause import RunningClause
from exante.tables.keys import refuse_duplicates
from exante.tables.reading import Layout


def _outline_file(outline: Outline, name: str, path: str, url: str | None = None, sha256: str | None = None) -> None:
    if PureWindowsPath(path).anchor or "\\" in path:
        raise PlanError("A path starts from the folder that holds features/, and uses forward slashes. Rewrite it so.")
    if sha256 is not None and not re.fullmatch("[0-9a-fA-F]{64}", sha256):
        raise PlanError("A sha256 is 64 hexadecimal digits. Paste the whole digest, as sha256sum prints it.")
    if url is not None and not (sha256 and url.startswith(("https://", "http://"))):
        raise PlanError('A url starts with https://, and needs the option "sha256" to pin what it gives.')
    outline.define_table(name)
    outline.define_file(DataFile(path, url, sha256 and sha256.lower(), outline.step.place))


@given("the table {name:Name} from {path:Name}")
@outlined_by(_outline_file)
def load_table(
    clause: RunningClause,
    name: str,
    path: str,
    *,
    url: str | None = None,
    sha256: str | None = None,
    missing: tuple[str, ...] = (),
    separator: Literal["comma", "semicolon", "tab", "bar"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str = "utf-8",
    header_row: Annotated[int, Ge(1)] | None = None,
) -> None:
    """Load a CSV or JSON Lines file, and make it the current table. Named again, it is as earlier clauses left it.

    `url` and `sha256` pin the file for `exante fetch`. `missing` lists the labels that mean no value.
    The other options are needed only when a message asks for them.

    Example:
        Given the table "people" from "people.csv"
          | missing | NA, -99 |
    """
    if name not in clause.store.tables:
        reading = clause.store.evidence.read(name, path, Layout(missing, separator, decimal, encoding, header_row))
        clause.store.put(reading.table)
        for note in reading.notes:
            clause.note(note)
    clause.table = clause.store.get(name)


def _outline_table(outline: Outline, name: str) -> None:
    outline.use_table(name)
    outline.table = name


@given("the table {name:Name}")
@outlined_by(_outline_table)
def choose_table(clause: RunningClause, name: str) -> None:
    """Make a table current. It keeps the columns and filters that this clause has given it.

    Example:
        Given the table "people"
    """
    clause.table = clause.tables.get(name) or clause.store.get(name)


@given("one row per {columns:Columns}")
@outlined_by(Outline.current_table)
def require_key(clause: RunningClause, columns: list[str]) -> None:
    """Require that these columns identify a row. A duplicate is an error.

    Example:
        And one row per "person"
    """
    keys = clause.table.keys(columns, "identifies it")
    refuse_duplicates(clause.table, keys, "Delete one of them, or name more columns.")


@given("each row counts {column:Name} times")
@outlined_by(Outline.current_table)
def weight_rows(clause: RunningClause, column: str) -> None:
    """Read the table as a tally, for this clause. Methods and aggregates count each row that many times.

    Example:
        And each row counts "score" times
    """
    clause.table = clause.table.weighted_by(column)
    clause.store.weights[clause.table.name] = (column, clause.record.id)
