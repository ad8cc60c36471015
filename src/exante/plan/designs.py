"""The shapes in which a method can take its data, and the design sentences that supply each."""

from collections.abc import Set

from exante.errors import PlanError

SENTENCES = {
    "outcome": 'the outcome "COLUMN"',
    "two outcomes": 'the outcome "A" and "B"',
    "comparison": 'the comparison of "A" with "B" in "COLUMN"',
    "pairs": 'pairs matched by "COLUMN"',
    "ratings": 'ratings of "UNIT" by "CODER"',
    "predictors": "the predictors TERMS",
    "clusters": 'rows clustered by "COLUMN"',
}
"""The parts of a design."""

Way = tuple[str, ...]
ONE, COLUMNS, ARMS = ("outcome",), ("two outcomes",), ("outcome", "comparison")
MATCHED, RATED, MODEL = (*ARMS, "pairs"), ("outcome", "ratings"), ("outcome", "predictors")

DESIGNS: dict[str, list[Way]] = {
    "one sample": [ONE],
    "two arms": [ARMS],
    "pairs": [MATCHED, COLUMNS],
    "two arms or pairs": [MATCHED, COLUMNS, ARMS],
    "pairs or differences": [MATCHED, COLUMNS, ONE],
    "cross table": [ARMS, COLUMNS],
    "ratings": [RATED, COLUMNS],
    "complete ratings": [RATED, COLUMNS],
    "two coders": [RATED, MATCHED, COLUMNS],
    "model": [MODEL],
    "no data": [()],
}
"""For each, the parts that can supply it. The first way that the clause has stated is used."""

OUTCOMES = ("number", "truth", "label", "category")


def way_to(design: str, stated: Set[str], method: str) -> Way:
    """How the stated parts supply a method's design."""
    ways = DESIGNS[design]
    if design == "pairs or differences" and stated & {"comparison", "pairs"}:
        ways = DESIGNS["pairs"]
    if design == "two arms or pairs" and "pairs" in stated:
        ways = DESIGNS["pairs"]
    if (found := next((way for way in ways if stated >= set(way)), None)) is not None:
        return found
    lacking = ["; ".join(SENTENCES[part] for part in way if part not in stated) for way in ways]
    other = f". Or write: {SENTENCES['two outcomes']}" if COLUMNS in ways else ""
    raise PlanError(f"The {method} needs more of a design. Before this step, write: {lacking[0]}{other}")
