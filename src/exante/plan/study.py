"""A plan as it is written: its clauses and their steps, and the verdicts that each kind can reach."""

from dataclasses import dataclass

from exante.errors import Place

VERDICTS_OF_KIND = {
    "gate": ("passed", "flagged", "failed", "stopped"),
    "stopping": ("held", "fired"),
    "collection": ("reported",),
    "exclusion": ("reported",),
    "hypothesis": ("confirmed", "refuted", "ambiguous", "underpowered"),
    "description": ("reported",),
    "decision": ("reported",),
    "scope": ("reported",),
}
UNJUDGED = ("undecided", "blocked", "not run", "error")
VERDICTS = (*dict.fromkeys(verdict for verdicts in VERDICTS_OF_KIND.values() for verdict in verdicts), *UNJUDGED)
STANDINGS = ("secondary", "exploratory", "post-hoc")
NEVER_BLOCKED = ("decision", "scope")

Grid = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Step:
    """One line of a scenario, with the table under it."""

    keyword: str
    text: str
    table: Grid | None
    place: Place
    in_background: bool = False


@dataclass(frozen=True)
class Clause:
    """One scenario."""

    id: str
    title: str
    scenario: str
    """The scenario's whole name, by which pytest-bdd finds it."""
    kind: str
    standing: str
    sources: tuple[str, ...]
    guards: tuple[str, ...] | None
    """The clauses that a gate is narrowed to; None for every later one."""
    description: str
    steps: tuple[Step, ...]
    """The Background's steps, where they apply, and then its own."""
    place: Place

    def watches(self, later: "Clause") -> bool:
        """Whether this is a gate or stopping rule that can block the later clause."""
        if self.kind == "gate":
            return self.guards is None or later.id in self.guards
        return self.kind == "stopping" and later.kind == "hypothesis"


@dataclass(frozen=True)
class Study:
    """A study's clauses as written."""

    name: str
    title: str
    clauses: tuple[Clause, ...]
    prose: tuple[tuple[Place, str], ...]
    """Every line that Gherkin took for description, in which lint looks for mistyped steps."""

    @property
    def in_order(self) -> list[Clause]:
        """The clauses as they run: as written, but with every stopping rule before the first hypothesis."""
        first = next((i for i, clause in enumerate(self.clauses) if clause.kind == "hypothesis"), len(self.clauses))
        return [*self.clauses[:first], *sorted(self.clauses[first:], key=lambda clause: clause.kind != "stopping")]
