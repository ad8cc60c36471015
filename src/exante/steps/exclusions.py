"""Exclusions"""

from exante.errors import PlanError
from exante.plan.expressions import Expression
from exante.plan.outline import Outline, outlined_by
from exante.plan.vocabulary import when
from exante.run.clause import RunningClause
from exante.run.record import Exclusion
from exante.tables.table import ROW


def _outline_exclusion(outline: Outline) -> None:
    if outline.step.in_background:
        raise PlanError("An exclusion is made once. Move it from the Background to an @exclusion clause.")
    outline.changes.add(outline.current_table())
    _state_policy(outline, "exclusions")


def _state_policy(outline: Outline, policy: str = "no exclusions") -> None:
    outline.only_in("exclusion")
    outline.design.add(policy)
    if {"exclusions", "no exclusions"} <= outline.design.union(*(other.design for other in outline.earlier.values())):
        raise PlanError("The plan both excludes rows and says that no rows are excluded. Keep one of the two.")


@when("rows where {condition:Expression} are excluded as {reason:Name}")
@outlined_by(_outline_exclusion)
def exclude_rows(clause: RunningClause, condition: Expression, reason: str) -> None:
    """Remove rows for the rest of the study, and count them. `only rows` narrows the candidates; other rows stay.

    Example:
        @exclusion
        When rows where score < 2 are excluded as "floor"
    """
    before = clause.table
    rows = before.frame[ROW].filter(clause.rows_where(condition))
    clause.store.exclude(before.name, rows)
    clause.table = before.without(rows)
    clause.record.exclusions.append(
        Exclusion(
            table=before.name,
            reason=reason,
            rule=condition.text,
            excluded=before.size - clause.table.size,
            remaining=clause.table.whole.size,
        )
    )


@when("no rows are excluded")
@outlined_by(_state_policy)
def exclude_nothing(clause: RunningClause) -> None:
    """State a policy of no exclusions. Lint then refuses an exclusion anywhere in the study.

    Example:
        @exclusion
        When no rows are excluded
    """
    clause.record.reason = "no rows are excluded"
