"""The parser, and the two audits of copied labels."""

from typing import Literal

import exante
from exante import RunningClause
from instruments.first_clause import Parser
from instruments.substrate import collisions, replicated_keys


@exante.given("the first clause of each line of {column:Name} is matched with the table {synonyms:Name}")
def parse_replies(
    clause: RunningClause,
    column: str,
    synonyms: str,
    *,
    clause_ends_at: str,
    list_markers: tuple[str, ...] = (),
    cells_a_line: Literal["all", "first"] = "all",
) -> None:
    """Add `vector`, the cells that a reply names, and `share`, their share of all. Both are missing if unparseable.

    Only a reply whose `status` is ok is read, for one that was cut short would give false zeros.
    """
    phrases = sorted(clause.table_named(synonyms).keys(["cell", "phrase"], "the parser needs").rows())
    parser = Parser(phrases, list_markers, clause_ends_at, first_only=cells_a_line == "first")
    replies = zip(clause.column(column), clause.column("status"), strict=True)
    named = [parser.cells(reply) if reply and status == "ok" else None for reply, status in replies]
    clause.add_column("vector", [None if cells is None else " ".join(cells) or "none" for cells in named])
    clause.add_column("share", [None if cells is None else len(cells) / len(dict(phrases)) for cells in named])


@exante.given("{name:Name} tells whether the {labels:Name} of a {key:Name}, in order of {index:Name}, are another's")
def find_replicas(clause: RunningClause, name: str, labels: str, key: str, index: str) -> None:
    """Add a column that is true for each record of a key whose whole sequence of labels is also another key's."""
    keys = clause.column(key)
    replicated = replicated_keys(zip(keys, clause.column(index, "number"), clause.column(labels), strict=True))
    clause.add_column(name, [own in replicated for own in keys])


@exante.given("traces with the same block of {marks:Name} are judged against the marginals of each cell")
def judge_collisions(clause: RunningClause, marks: str) -> None:
    """Add `sharing`, how many traces have this one's block of labels, and `chance`, a bound on that being luck."""
    traces, cells, coders = map(clause.column, ("trace", "cell", "coder"))
    found = collisions(zip(traces, cells, coders, clause.column(marks, "truth"), strict=True))
    clause.add_column("sharing", [found[trace][0] for trace in traces])
    clause.add_column("chance", [found[trace][1] for trace in traces])
