"""What a clause has said about its design, so far."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from exante.tables.groups import Grouping


class Comparison(NamedTuple):
    first: str
    second: str
    column: str


class Ratings(NamedTuple):
    unit: list[str]
    coder: list[str]


@dataclass
class Design:
    outcome: list[str] = field(default_factory=list)
    comparison: Comparison | None = None
    pairs: list[str] = field(default_factory=list)
    ratings: Ratings | None = None
    grouping: Grouping = field(default_factory=Grouping)

    def summary(self) -> dict[str, Any]:
        """The parts that were stated, for the record."""
        parts = {
            "outcome": self.outcome,
            "comparison": self.comparison and self.comparison._asdict(),
            "pairs": self.pairs,
            "ratings": self.ratings and self.ratings._asdict(),
            "groups": list(self.grouping.keys[1:]),
        }
        return {name: part for name, part in parts.items() if part}
