"""The data of a model: an outcome, its predictors and its clusters."""

from dataclasses import replace
from typing import Any

import polars as pl

from exante.errors import PlanError, quoted
from exante.run.clause import RunningClause
from exante.run.samples.arms import level_in
from exante.run.samples.cases import Array, Cases
from exante.run.samples.outcomes import outcome_arrays
from exante.stats.models.design import in_level_order
from exante.stats.models.terms import Predictors, Variable
from exante.tables.labels import refuse_mixed_case
from exante.tables.table import CLUSTER, Table

_NUMBER = r"^[-+]?[\d.,]+([eE][-+]?\d+)?$"


def model_cases(clause: RunningClause, table: Table) -> Cases:
    design = clause.design
    assert design.predictors
    terms = replace(design.predictors, variables=tuple(_settled(clause, table, v) for v in design.predictors.variables))
    names = [variable.name for variable in terms.variables]
    columns = [*outcome_arrays(table), *(_column(table, variable) for variable in terms.variables)]
    nested = False
    if design.clusters:
        keys = table.keys(design.clusters, "puts it in a cluster")
        codes = keys.select(pl.struct(pl.all()).rank("dense").cast(pl.Int64)).to_series()
        columns.append(codes.to_numpy())
        if codes.n_unique() > max(column.n_unique() for column in keys):
            clause.warn(
                f"Each combination of {quoted(design.clusters)} is one cluster. That is right where a label is used "
                "again within another; crossed effects, as of subjects and items, are not modelled."
            )
        nested = CLUSTER in table.frame and pl.DataFrame([codes, table.frame[CLUSTER]]).n_unique() == codes.n_unique()
        if CLUSTER in table.frame and not nested:
            clause.warn(f"The bootstrap splits the clusters of {quoted(design.clusters)}. Take draws of those instead.")

    def arrange(y: Array, *rest: Array) -> tuple[Any, ...]:
        return y, Predictors(terms, dict(zip(names, rest, strict=False))), rest[-1] if design.clusters else None

    return Cases(table, tuple(columns), arrange, numbers_clusters=nested)


def _settled(clause: RunningClause, table: Table, variable: Variable) -> Variable:
    """The variable with one reference for all groups: the level that it names, the second arm, or the first label."""
    if variable.kind == "number":
        return variable
    name, comparison, reference = variable.name, clause.design.comparison, variable.reference
    levels = table.values(name).labels().unique().drop_nulls()
    is_paired = table.require(name) in map(table.require, clause.design.grouping.pair)
    if comparison and table.require(comparison.column) == table.require(name) and not is_paired:
        level_in(table, name, comparison.first)
        reference = reference or comparison.second
    elif not (variable.stated or is_paired) and len(levels) > 2 and levels.str.contains(_NUMBER).all():
        raise PlanError(f'"{name}" holds numbers. Write number({name}) for a slope, or factor({name}) for levels.')
    if reference:
        return replace(variable, reference=level_in(table, name, reference))
    # Each pair of levels has its own first.
    return variable if is_paired or levels.is_empty() else replace(variable, reference=in_level_order(levels)[0])


def _column(table: Table, variable: Variable) -> Array:
    labels = table.keys([variable.name], "the model needs").to_series()
    if variable.kind == "factor":
        refuse_mixed_case(table, variable.name)
        return labels.to_numpy()
    values = table.values(variable.name)
    numbers = values.numbers()
    values.refuse(numbers.is_null(), "which the model cannot use. Correct it, or exclude the row.")
    return numbers.to_numpy()
