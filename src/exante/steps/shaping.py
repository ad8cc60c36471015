"""Shaping"""

from exante.plan.expressions import Expression
from exante.plan.outline import Outline, outlined_by
from exante.plan.vocabulary import given
from exante.run.clause import RunningClause


@given("the column {name:Name} is {expression:Expression}")
@outlined_by(Outline.current_table)
def derive_column(clause: RunningClause, name: str, expression: Expression) -> None:
    """Add or replace a column, for this clause. An aggregate in it runs within the groups of `for each`, or of `by=`.

    Example:
        And the column "z" is (score - mean(score, by=arm)) / sd(score, by=arm)
    """
    clause.derive(name, expression)


@given("only rows where {condition:Expression}")
@outlined_by(Outline.current_table)
def keep_rows(clause: RunningClause, condition: Expression) -> None:
    """Take a subset, for this clause. A row for which the condition is undefined is an error.

    Example:
        And only rows where site == "north" and score > 2
    """
    before = clause.table.size
    clause.table = clause.table.only(clause.rows_where(condition))
    clause.note(f"Kept {clause.table.size:,} of {before:,} rows, where {condition.text}.")
