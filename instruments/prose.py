"""Cut a write-up into sentences, so that a plan can match phrases within each."""

import re
from typing import NamedTuple

# A sentence ends at a stop that a capital follows, a blank line, a heading, a list's item or a table's row.
_BREAK = re.compile(
    r"""(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)["'\u201d\u2019)*_]*\s+(?=["'\u201c\u2018(*_`]*[A-Z])"""
    r"|\n\s*\n\s*|\n[ \t]*(?=(?:[-*+]|#+|\d+[.)])\s|\|)"
)


class Sentence(NamedTuple):
    line: int
    """Where it starts, counted from the first line that is not blank."""
    words: str
    """On one line, without Markdown's emphasis and quotation marks."""


def sentences(text: str) -> list[Sentence]:
    starts = [0, *(match.end() for match in _BREAK.finditer(text))]
    found, line = [], 1
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        plain = re.sub(r"(?m)^[ \t]*>|[*`]|(?<!\w)_+|_+(?!\w)", "", text[start:end])
        if words := " ".join(plain.split()):
            found.append(Sentence(line, words))
        line += text.count("\n", start, end)
    return found
