"""Design"""

from collections.abc import Callable

from exante.errors import PlanError
from exante.plan.outline import Outline, outlined_by
from exante.plan.vocabulary import given
from exante.run.clause import RunningClause
from exante.run.design import Comparison, Ratings
from exante.tables.groups import Grouping


def _states(part: str) -> Callable[[Outline], None]:
    return lambda outline: outline.design.add(part)


def _outline_outcome(outline: Outline, columns: list[str]) -> None:
    if len(columns) > 2:
        raise PlanError("An outcome is one column, or two that are paired. For more, stack them and use for each.")
    outline.design -= {"outcome", "two outcomes"}
    outline.design.add("outcome" if len(columns) == 1 else "two outcomes")


@given("the outcome {columns:Columns}")
@outlined_by(_outline_outcome)
def set_outcome(clause: RunningClause, columns: list[str]) -> None:
    """Name the column that methods analyse. Two columns are a pair in each row, and differences are first minus second.

    Example:
        Given the outcome "passed"
    """
    clause.design.outcome = columns


def _outline_comparison(outline: Outline, first: str, second: str) -> None:
    if first == second:
        raise PlanError(f'This compares "{first}" with itself. Name two different arms.')
    outline.design.add("comparison")


@given("the comparison of {first:Name} with {second:Name} in {column:Name}")
@outlined_by(_outline_comparison)
def compare_arms(clause: RunningClause, first: str, second: str, column: str) -> None:
    """Name the two arms. Differences are the first minus the second, and "greater" means that the first is.

    Example:
        And the comparison of "treated" with "control" in "arm"
    """
    clause.design.comparison = Comparison(first, second, column)


@given("pairs matched by {columns:Columns}")
@outlined_by(_states("pairs"))
def match_pairs(clause: RunningClause, columns: list[str]) -> None:
    """Pair the two arms of a comparison on these columns. An incomplete pair is an error.

    Example:
        And pairs matched by "pair"
    """
    clause.design.pairs = columns


@given("ratings of {unit:Columns} by {coder:Columns}")
@outlined_by(_states("ratings"))
def name_ratings(clause: RunningClause, unit: list[str], coder: list[str]) -> None:
    """Say what was rated and by whom. The rating is the outcome, and a second rating by one coder is an error.

    Example:
        And ratings of "pair" by "arm"
    """
    clause.design.ratings = Ratings(unit, coder)


@given("for each {columns:Columns}")
@outlined_by(Outline.current_table)
def group_rows(clause: RunningClause, columns: list[str]) -> None:
    """Give results one row for each group, from here on. A group that this clause's filters emptied stays.

    Example:
        And for each "site" and "arm"
    """
    for column in columns:
        clause.table.require(column)
    clause.design.grouping = Grouping(tuple(dict.fromkeys(columns)))


@given("over all rows")
@outlined_by(lambda outline: None)
def ungroup_rows(clause: RunningClause) -> None:
    """End `for each`. Aggregates then run over all rows, or over all the groups of an earlier result.

    Example:
        And over all rows
    """
    clause.design.grouping = Grouping()
