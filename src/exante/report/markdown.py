"""verdicts.md: the verdict table, and then each clause in full."""

import re
from collections.abc import Iterator

from exante.report import wording
from exante.run.record import ClauseRecord, Record

_GROUPS_IN_TABLE = 12
_GROUPS_IN_FULL = 200


def markdown(record: Record) -> str:
    return "\n".join(_page(record)) + "\n"


def _text(text: str) -> str:
    """Escape whatever could become markup, a link or a cell's end."""
    plain = wording.printable(text).strip().replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(
        r"([\\`*\[\]|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[#>+=-]|(?<=^\d)[.)](?= ))", r"\\\1", plain
    )


def _page(record: Record) -> Iterator[str]:
    yield f"# {_text(record.title)}\n"
    yield f"Study {_text(record.study)}: **{wording.status(record)}**.\n"
    if record.refused:
        yield "No clause was executed.\n"
        yield from (f"- {_text(' '.join(message.split()))}" for message in record.refused)
        return
    if lines := [f"- {_text(line)}" for line in wording.registration(record)]:
        yield "\n".join(lines) + "\n"
    yield "| Clause | Verdict | Estimate | Reason |\n|---|---|---|---|"
    for clause in record.clauses:
        cells = [
            f"**{_text(clause.id)}** {_text(wording.title(clause))}",
            f"**{_text(wording.verdict(clause))}**",
            "<br>".join(map(_text, wording.estimates(clause, _GROUPS_IN_TABLE))),
            "<br>".join(map(_text, wording.outcomes(clause))),
        ]
        yield f"| {' | '.join(cells)} |"
    if record.not_executed:
        yield f"\nNot selected: {_text(', '.join(record.not_executed))}."
    for clause in record.clauses:
        yield from _section(clause)
    yield "\n## Provenance\n"
    for path, digest in record.data_digests.items():
        yield f"- {_text(path)}: " + (f"SHA-256 `{digest}`" if digest else "absent")
    if (found := record.collection) and found.entries:
        yield f"- {_text(found.ledger)}: {found.entries:,} entries, the last `{found.hash}`"
    yield f"- Plan: `{record.plan_digest}`"
    yield "- " + ", ".join(f"{name} {version}" for name, version in record.versions.items())


def _section(clause: ClauseRecord) -> Iterator[str]:
    yield f"\n## {_text(f'{clause.id} {wording.verdict(clause)}: {wording.title(clause)}')}\n"
    cites = f" It cites §{', §'.join(clause.sources)}." if clause.sources else ""
    yield _text(f"The {clause.kind} clause at {clause.place}.{cites} {clause.description}") + "\n"
    # An indented block has no closing fence that a step could imitate.
    yield from (f"    {wording.printable(line)}" for line in wording.script(clause))
    if methods := [f"- {_text(line)}" for line in wording.methods(clause)]:
        yield "\n" + "\n".join(methods)
    for name, rows in clause.results.items():
        if len(rows) > _GROUPS_IN_TABLE:
            yield f"\n| Group | {_text(name)} |\n|---|---|"
            for row in rows[:_GROUPS_IN_FULL]:
                yield f"| {_text(wording.group(row))} | {_text(wording.estimate(row, clause.derivations[name]))} |"
            if len(rows) > _GROUPS_IN_FULL:
                yield f"\nThe other {len(rows) - _GROUPS_IN_FULL:,} groups are in verdicts.json."
