"""The verdict table, for a terminal."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from exante.report import wording
from exante.run.record import ClauseRecord, Record

_SIMULATED = "simulated | "
_GROUPS_SHOWN = 12
_COLOURS = {"confirmed": "green", "passed": "green", "held": "green", "reported": "blue", "refuted": "purple"}


class Line(NamedTuple):
    """A line whose `lead` is coloured."""

    lead: str
    rest: str = ""
    colour: str | None = None


def colour_of(verdict: str, breaks_protocol: bool) -> str:
    return "red" if breaks_protocol else _COLOURS.get(verdict, "yellow")


def verdict_table(record: Record, width: int) -> Iterator[Line]:
    """A simulated run says so on every line, since any one may be pasted alone."""
    if record.evidence != "simulated":
        return _lines(record, width)
    return (Line(_SIMULATED + line.lead, line.rest, "yellow") for line in _lines(record, width - len(_SIMULATED)))


def _lines(record: Record, width: int) -> Iterator[Line]:
    if record.refused:
        yield Line("No clause was executed, because of what follows.", colour="red")
        for message in record.refused:
            yield from (Line("", line) for part in message.split("\n") for line in _wrap(part, width))
        return
    yield from (Line("", line) for text in wording.registration(record) for line in _wrap(text, width))
    ids = max(len(text) for text in ("Clause", *(clause.id for clause in record.clauses))) + 2
    verdicts = max(len(text) for text in ("Verdict", *(clause.verdict for clause in record.clauses))) + 2
    yield Line(f"{'Clause':{ids}}{'Verdict':{verdicts}}Finding")
    for clause in record.clauses:
        lead = f"{clause.id:{ids}}{clause.verdict:{verdicts}}"
        first, *others = [line for text in _findings(clause) for line in _wrap(text, max(width - len(lead), 30))] or [
            ""
        ]
        yield Line(lead, first, colour_of(clause.verdict, clause.breaks_protocol))
        yield from (Line(" " * len(lead), line) for line in others)
    if record.not_executed:
        yield from (Line("", line) for line in _wrap(f"Not selected: {', '.join(record.not_executed)}", width))


def _findings(clause: ClauseRecord) -> Iterator[str]:
    yield (f'("{clause.word}") ' if clause.word else "") + wording.title(clause)
    if clause.verdict == "not run" and clause.blocked_by:
        return  # That clause's own line says how to get the evidence.
    yield from wording.estimates(clause, _GROUPS_SHOWN)
    yield from wording.outcomes(clause)


def _wrap(text: str, width: int) -> list[str]:
    # Lines break between comparisons, intervals and words, and never inside a path or a number.
    glued = re.sub(r" (?:[<>=!]?=|[<>]) |(?<=\d%) |(?<=\d,) (?=[-\d.e]+\])", _glue, wording.printable(text))
    return [line.replace("\0", " ") for line in wording.wrapped(glued, width)]


def _glue(match: re.Match[str]) -> str:
    return match[0].replace(" ", "\0")
