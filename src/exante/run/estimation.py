"""Make results: by a method, or by an expression."""

import math
from collections.abc import Sized
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from exante.errors import PlanError
from exante.plan.expressions import Expression
from exante.plan.options import with_defaults
from exante.plan.vocabulary import Method
from exante.run.clause import RunningClause
from exante.run.record import Derivation
from exante.run.samples import Sampler
from exante.stats.result import Result
from exante.tables.results import VALUE, ResultTable

_CORE = ("estimate", "low", "high", "p", "n")


def apply_method(clause: RunningClause, name: str, method: Method, stated: dict[str, Any]) -> None:
    options = with_defaults(method.options, stated)
    grouping = clause.design.grouping
    groups = grouping.groups(clause.table)
    cases = Sampler(clause.design, method.outcome).cases(method.design, clause.table, groups)
    results = [_call(method, cases.arguments(at), options, len(at)) for at in cases.by_group(groups.height)]
    derivation = Derivation(
        method=method.name,
        options={option.name: options[option.parameter] for option in method.options.values()},
        variant=" | ".join(dict.fromkeys(result.variant for result in results if result.variant)),
        design={"table": clause.table.name, **clause.design.summary()},
    )
    fields, reasons = _tabulate(results, method.fields)
    clause.add_result(name, ResultTable(groups, grouping.keys, fields, reasons), derivation)
    clause.warn_if_tally_is_uncounted()


def _call(method: Method, arguments: tuple[Any, ...], options: dict[str, Any], n: int) -> Result:
    if any(isinstance(argument, Sized) and not len(argument) for argument in arguments):
        return Result(n=n, reason="an arm has no rows" if n else "there are no rows")
    with np.errstate(all="ignore"):
        result = method.function(*arguments, **options)
    if isinstance(result, Real | None):
        result = Result(None if result is None else float(result))
    if not isinstance(result, Result):
        raise PlanError(f'The method "{method.name}" returned {type(result).__name__}. Return a number or a Result.')
    return result if result.n is not None else replace(result, n=n)


def _tabulate(results: list[Result], declared: tuple[str, ...] | None) -> tuple[pl.DataFrame, list[str | None]]:
    rows = [{name: getattr(result, name) for name in _CORE} | result.extra for result in results]
    given = dict.fromkeys(name for row in rows for name, value in row.items() if value is not None)
    names = ["estimate", *(name for name in declared or given if name not in ("estimate", "n")), "n"]
    columns = {name: [_plain(row.get(name)) for row in rows] for name in names}
    reasons = [
        result.reason or ("it has no finite value" if estimate is None else None)
        for result, estimate in zip(results, columns["estimate"], strict=True)
    ]
    return pl.DataFrame([pl.Series(name, values, strict=False) for name, values in columns.items()]), reasons


def _plain(value: Any) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def compute(clause: RunningClause, name: str, expression: Expression) -> None:
    evaluation = clause.evaluate(expression)
    found = evaluation.for_groups()
    cause = evaluation.causes[0] if evaluation.causes else "it has no finite value"
    estimates = found.frame[VALUE].alias("estimate")
    reasons = [cause if undefined else None for undefined in estimates.is_null()]
    groups = list(clause.design.grouping.keys[1:])
    derivation = Derivation(method="computed", expression=expression.text, design={"groups": groups} if groups else {})
    clause.add_result(name, ResultTable(found.frame.drop(VALUE), found.keys, estimates.to_frame(), reasons), derivation)
    clause.warn_if_tally_is_uncounted()
