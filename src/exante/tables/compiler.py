"""Compile an expression's operators to polars, once its names and aggregates have been looked up."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce

import polars as pl

from exante.errors import PlanError
from exante.plan.expressions import Expression, function_of, items, leaves
from exante.tables import exact
from exante.tables.functions import apply, common_kind
from exante.tables.values import Values

Build = Callable[[pl.Expr, pl.Expr], pl.Expr]

_ARITHMETIC: dict[type[ast.operator], Build] = {
    ast.Add: exact.add,
    ast.Sub: lambda a, b: exact.add(a, -b),
    ast.Mult: lambda a, b: a * b,
    ast.Div: lambda a, b: a / b,
    ast.FloorDiv: lambda a, b: exact.floor(a / b),
    ast.Mod: lambda a, b: exact.add(a, -b * exact.floor(a / b)),
    ast.Pow: lambda a, b: a**b,
}
_ORDER: dict[type[ast.cmpop], Build] = {
    ast.Lt: exact.less,
    ast.Gt: lambda a, b: exact.less(b, a),
    ast.LtE: lambda a, b: ~exact.less(b, a),
    ast.GtE: lambda a, b: ~exact.less(a, b),
}


@dataclass
class Compiler:
    """Computes node by node, so that a fault names its own part and a rule can be shown with its numbers."""

    expression: Expression
    known: dict[ast.expr, Values]
    """The value of each leaf."""
    place: Callable[[int], str] | None
    on_labels: Callable[[ast.expr, Values, Values], None]
    """Told of each comparison of labels: one side's node and values, and the other's values."""
    computed: dict[ast.expr, pl.Series] = field(default_factory=dict)
    causes: list[str] = field(default_factory=list)
    """Where a value became undefined."""

    def value(self, node: ast.expr, needed: pl.Series | None = None) -> Values:
        if node in self.known:
            values = self.known[node]
        else:
            series = self._compute(node, needed)
            values = Values(
                series, self.expression.source(node), self.place if len(series) > 1 else None, self._mark(node)
            )
        self.computed[node] = values.series
        return replace(values, needed=needed)

    def _mark(self, node: ast.expr) -> str | None:
        """Text that passes through an expression is still written with its column's decimal mark."""
        return next(filter(None, (self.known[leaf].decimal for leaf in leaves(node))), None)

    def _compute(self, node: ast.expr, needed: pl.Series | None) -> pl.Series:
        match node:
            case ast.Constant(value=constant):
                return pl.Series([float(constant) if type(constant) is int else constant])
            case ast.UnaryOp(op=ast.Not()):
                return ~self.value(node.operand, needed).truths()
            case ast.UnaryOp():
                return self.value(node.operand, needed).numbers() * (-1 if isinstance(node.op, ast.USub) else 1)
            case ast.BinOp():
                operands = [self.value(side, needed) for side in (node.left, node.right)]
                result = apply(_ARITHMETIC[type(node.op)], *(operand.numbers() for operand in operands))
                return self._watch(node, result, operands)
            case ast.BoolOp():
                return self._connect(node, needed)
            case ast.IfExp():
                test = self.value(node.test, needed).truths()
                sides = [self.value(node.body, _and(needed, test)), self.value(node.orelse, _and(needed, ~test))]
                picked = (side.read_as(common_kind(*sides)) for side in sides)
                return apply(lambda t, a, b: pl.when(t).then(a).when(~t).then(b), test, *picked)
            case ast.Compare():
                return self._compare(node, needed)
            case _:
                assert isinstance(node, ast.Call)
                operands = [self.value(argument, needed) for argument in node.args]
                return self._watch(node, function_of(node).compute(*operands, **settings_of(node)), operands)

    def _watch(self, node: ast.expr, result: pl.Series, operands: list[Values]) -> pl.Series:
        if result.null_count() > max(operand.series.null_count() for operand in operands):
            self.causes.append(f"{self.expression.source(node)} has no finite value")
        return result

    def _connect(self, node: ast.BoolOp, needed: pl.Series | None) -> pl.Series:
        is_and = isinstance(node.op, ast.And)
        result = self.value(node.values[0], needed).truths()
        for operand in node.values[1:]:
            still_open = (result if is_and else ~result).fill_null(True)
            truths = self.value(operand, _and(needed, still_open)).truths()
            result = result & truths if is_and else result | truths
        return result

    def _compare(self, node: ast.Compare, needed: pl.Series | None) -> pl.Series:
        left, links = node.left, []
        for operator, right in zip(node.ops, node.comparators, strict=True):
            if type(operator) in _ORDER:
                _refuse_text(left, right)
                links.append(apply(_ORDER[type(operator)], *(self.value(s, needed).numbers() for s in (left, right))))
            else:
                subject = self.value(left, needed)
                equal = reduce(pl.Series.__or__, [self._equal(left, subject, item, needed) for item in items(right)])
                links.append(equal if isinstance(operator, ast.Eq | ast.In) else ~equal)
            left = right
        return reduce(pl.Series.__and__, links)

    def _equal(self, left: ast.expr, a: Values, right: ast.expr, needed: pl.Series | None) -> pl.Series:
        b = self.value(right, needed)
        kind = common_kind(a, b)
        if kind == "label":
            self.on_labels(left, a, b)
            self.on_labels(right, b, a)
        return apply(exact.near if kind == "number" else pl.Expr.eq, a.read_as(kind), b.read_as(kind))


def settings_of(call: ast.Call) -> dict[str, object]:
    """A call's keyword arguments, but for the `where` and `by` of an aggregate."""
    keywords = [(k.arg, k.value) for k in call.keywords if k.arg not in ("where", "by")]
    return {name: value.value for name, value in keywords if name and isinstance(value, ast.Constant)}


def _and(needed: pl.Series | None, also: pl.Series) -> pl.Series:
    return also if needed is None else needed & also


def _refuse_text(*sides: ast.expr) -> None:
    for side in sides:
        if isinstance(side, ast.Constant) and isinstance(side.value, str):
            raise PlanError(
                f'Labels such as "{side.value}" have no order. Write a number without quotes, '
                'or compare dates as date(day) < date("2026-01-31").'
            )
