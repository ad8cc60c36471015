"""Turn the files that the plan has loaded into rows. Every pattern, threshold and rule is in the plan."""

from collections.abc import Sequence
from typing import Any

from exante import RunningClause, given
from instruments import jury, prose, triples


def _files(clause: RunningClause) -> list[triples.File]:
    return [triples.File(*row) for row in clause.rows.select("file", "text", "bytes", "fault").iter_rows()]


def _add(clause: RunningClause, name: str, fields: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    clause.add_table(name, {field: [row[index] for row in rows] for index, field in enumerate(fields)})


@given("they are sorted into triples")
def sort_triples(
    clause: RunningClause,
    *,
    works: tuple[str, ...],
    translators: tuple[str, ...],
    reps: tuple[str, ...],
    arms: tuple[str, ...],
) -> None:
    """Make "translations", with a row for each arm that the design calls for, and "strays", of the files outside it."""
    files = _files(clause)
    names, found = (
        [file.name for file in files],
        triples.translations(triples.by_name(files), works, translators, reps, arms),
    )
    if unread := [name for name in names if triples.is_aside(name) and name.casefold() != jury.KEY]:
        clause.note(f"Not used: {', '.join(unread)}.")
    _add(clause, "translations", triples.Translation._fields, found)
    _add(clause, "strays", triples.Fault._fields, triples.strays(names, found))


@given("its jury is unblinded, with {baseline:Name} as the baseline")
def unblind_jury(clause: RunningClause, baseline: str) -> None:
    """Make "judgments", "gaps" of those that nobody recorded, and "misreadings" of those that cannot be read."""
    arms = clause.table_named("translations").frame.select("triple", "arm").iter_rows()
    found = jury.read_jury(triples.by_name(_files(clause)), [pair for pair in arms if pair[1] != baseline], baseline)
    _add(clause, "judgments", jury.Judgment._fields, found.judgments)
    _add(clause, "gaps", triples.Fault._fields, found.gaps)
    _add(clause, "misreadings", triples.Fault._fields, found.faults)


@given("they are cut into sentences")
def cut_sentences(clause: RunningClause) -> None:
    """Make "sentences", each with its `place`."""
    rows = [
        (f"{file.name}:{line}", words) for file in _files(clause) for line, words in prose.sentences(file.text or "")
    ]
    _add(clause, "sentences", ("place", "sentence"), rows)
