"""Results"""

from exante.errors import PlanError
from exante.plan.expressions import Expression
from exante.plan.options import read_options
from exante.plan.outline import Outline, outlined_by
from exante.plan.study import Grid
from exante.plan.vocabulary import when
from exante.run import estimation
from exante.run.clause import RunningClause

_SENTENCES = {
    "outcome": 'the outcome "COLUMN"',
    "comparison": 'the comparison of "A" with "B" in "COLUMN"',
    "pairs": 'pairs matched by "COLUMN"',
}
# For each design, the sets of sentences that can supply it.
_SUPPLIED_BY = {
    "one sample": [{"outcome"}],
    "two arms": [{"outcome", "comparison"}],
    "pairs": [{"outcome", "comparison", "pairs"}, {"two outcomes"}],
}


def _outline_method(outline: Outline, name: str, method: str, table: Grid | None) -> None:
    entry = outline.vocabulary.method(method)
    outline.define_result(name, None if entry.fields is None else {"estimate", "n", *entry.fields})
    read_options(entry.options, table, f"The {entry.name}")
    outline.current_table()
    ways = _SUPPLIED_BY[entry.design]
    if not outline.opaque and not any(way <= outline.design for way in ways):
        lacking = "; ".join(sentence for part, sentence in _SENTENCES.items() if part in ways[0] - outline.design)
        raise PlanError(f"The {entry.name} needs more of a design. Before this step, write: {lacking}")


@when("{name:Name} is the {method:Method}")
@outlined_by(_outline_method)
def apply_method(clause: RunningClause, name: str, method: str, table: Grid | None) -> None:
    """Compute a result by one of the methods. Its options follow as a table of two columns.

    Example:
        Given the outcome "passed"
        When "share" is the rate
          | interval | Clopper-Pearson |
    """
    entry = clause.outline.vocabulary.method(method)
    estimation.apply_method(clause, name, entry, read_options(entry.options, table, f"The {entry.name}"))


@when("{name:Name} is computed as {expression:Expression}")
@outlined_by(lambda outline, name: outline.define_result(name, {"estimate"}))
def compute_result(clause: RunningClause, name: str, expression: Expression) -> None:
    """Compute a result from the current table and earlier results.

    Example:
        When "top" is computed as count(where=score >= 8) / count()
    """
    estimation.compute(clause, name, expression)
