"""Adjust the p-values of several results as one family."""

from dataclasses import replace

import numpy as np
import polars as pl

from exante.errors import DataError, PlanError
from exante.plan.expressions import Reference
from exante.run.clause import RunningClause
from exante.run.record import Derivation, Family
from exante.run.references import Unavailable
from exante.stats.multiplicity import Adjustment, adjust
from exante.tables.results import ResultTable


def adjust_family(clause: RunningClause, names: list[str], method: Adjustment, size: int | None) -> None:
    """Give each result its `adjusted_p`. An earlier clause's record stays as it was, and this one holds the copy."""
    found = {name: _member(clause, name) for name in names}
    members = {name: result for name, result in found.items() if not isinstance(result, Unavailable)}
    count = sum(result.fields.height for result in members.values())
    if len(members) < len(found) and size is None:
        raise PlanError("A member of the family was not computed, so its size is unknown. End with: , as a family of N")
    if size is not None and (count > size or (count < size and len(members) == len(found))):
        raise DataError(
            f"The plan has a family of {size}, and these results have {count} p-values. "
            "A group that was excluded or never collected cannot shrink it: mend the data or the plan."
        )
    family = Family(method=method, size=size or count, members=names)

    def adjusted(columns: list[pl.Series]) -> list[pl.Series]:
        p = np.concatenate([*(c.cast(pl.Float64).to_numpy() for c in columns), np.full(family.size - count, np.nan)])
        parts = np.split(adjust(p, method), np.cumsum([len(column) for column in columns]))
        return [pl.Series("adjusted_p", part, nan_to_null=True) for part in parts[:-1]]

    results = members.values()
    ends = [adjusted([r.errors["p"][end] if "p" in r.errors else r.fields["p"] for r in results]) for end in (0, 1)]
    is_simulated = any("p" in result.errors for result in results)
    for (name, result), p, *ranges in zip(
        members.items(), adjusted([r.fields["p"] for r in results]), *ends, strict=True
    ):
        errors = result.errors | ({"adjusted_p": (ranges[0], ranges[1])} if is_simulated else {})
        derivation = _derivation(clause, name).model_copy(update={"family": family})
        clause.add_result(name, replace(result.with_fields(p), errors=errors), derivation)


def _member(clause: RunningClause, name: str) -> ResultTable:
    named = clause.scope.lookup(Reference((*name.split("."), "p")))
    if named is None or not (isinstance(named[0], Unavailable) or "p" in named[0].fields):
        raise PlanError(f'"{name}" is no result with a p-value. Name the results of tests.')
    return named[0]


def _derivation(clause: RunningClause, name: str) -> Derivation:
    owner, _, result = name.rpartition(".")
    return (clause.earlier[owner] if owner else clause).record.derivations[result]
