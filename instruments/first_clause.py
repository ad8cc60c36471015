"""Read a coder's free-form reply as the set of cells that it names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True)
class Parser:
    phrases: Sequence[tuple[str, str]]
    """Each cell with one of its names, in the order of the cells."""
    markers: Sequence[str]
    """What a line must start with to count, where N is any number. With none, every line counts."""
    clause_ends: str
    """The characters at which a line's first clause ends."""
    first_only: bool = False
    """Whether a line marks only the first cell that it names."""

    def cells(self, reply: str) -> list[str] | None:
        """None if the reply is unparseable: it names no cell, and is not NONE."""
        named = {cell for line in reply.splitlines() for cell in self._named_in(line.strip())}
        return sorted(named) if named or re.fullmatch(r" (\d+ )?none ", _words(reply)) else None

    def _named_in(self, line: str) -> Iterable[str]:
        # Without the space, a line in bold would pass for a list item.
        starts = (re.escape(marker).replace("N", r"\d+") + r"\s" for marker in self.markers)
        if self.markers and not re.match("|".join(starts), line):
            return []
        clause = _words(re.split(f"[{re.escape(self.clause_ends)}]", line)[0])
        named = [cell for cell, phrase in self.phrases if _words(phrase) in clause]
        return named[:1] if self.first_only else named


@lru_cache(4096)
def _words(text: str) -> str:
    """Letter case, punctuation and spacing make no difference, and a name is never found inside a word."""
    words = re.findall(r"[^\W_]+", text.casefold())
    return f" {' '.join(words)} "
