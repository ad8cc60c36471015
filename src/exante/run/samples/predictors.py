"""The data of a model: an outcome, its predictors and its clusters."""

from dataclasses import replace
from typing import Any

import polars as pl

from exante.errors import PlanError
from exante.run.clause import RunningClause
from exante.run.samples.arms import level_in
from exante.run.samples.cases import Array, Cases
from exante.run.samples.outcomes import outcome_arrays
from exante.stats.models.terms import Predictors, Variable
from exante.tables.labels import refuse_mixed_case
from exante.tables.table import CLUSTER, Table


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
        nested = CLUSTER in table.frame and pl.DataFrame([codes, table.frame[CLUSTER]]).n_unique() == codes.n_unique()

    def arrange(y: Array, *rest: Array) -> tuple[Any, ...]:
        return y, Predictors(terms, dict(zip(names, rest, strict=False))), rest[-1] if design.clusters else None

    return Cases(table, tuple(columns), arrange, numbers_clusters=nested)


def _settled(clause: RunningClause, table: Table, variable: Variable) -> Variable:
    """The variable with its reference level: the one that it names, or the second arm of the comparison."""
    if variable.kind == "number":
        return variable
    name, comparison, reference = variable.name, clause.design.comparison, variable.reference
    if comparison and table.require(comparison.column) == table.require(name):
        reference = reference or comparison.second
    elif not variable.stated:
        levels = table.values(name).labels().unique().drop_nulls()
        if len(levels) > 2 and levels.str.contains(r"^[-+]?[\d.,]+([eE][-+]?\d+)?$").all():
            raise PlanError(f'"{name}" holds numbers. Write number({name}) for a slope, or factor({name}) for levels.')
    return replace(variable, reference=reference and level_in(table, name, reference))


def _column(table: Table, variable: Variable) -> Array:
    labels = table.keys([variable.name], "the model needs").to_series()
    if variable.kind == "factor":
        refuse_mixed_case(table, variable.name)
        return labels.to_numpy()
    values = table.values(variable.name)
    numbers = values.numbers()
    values.refuse(numbers.is_null(), "which the model cannot use. Correct it, or exclude the row.")
    return numbers.to_numpy()
