"""The plan's stopping rules, as the runner tries them."""

import ast
import math
from collections.abc import Iterable, Mapping
from itertools import combinations, product
from typing import NamedTuple

from exante.figures import dollars
from exante.plan.expressions import Expression
from exante.plan.outline import PASSING, Outline
from exante.tables.evaluation import Evaluation
from exante.tables.results import ResultTable
from exante.tables.scope import Scope
from exante.tolerance import TOLERANCE

_COMPARING = (ast.BoolOp, ast.boolop, ast.Compare, ast.cmpop, ast.Name, ast.Constant, ast.Load)


class Halt(NamedTuple):
    reason: str
    rule: str | None = None
    """The stopping rule that fired, if it was one."""
    can_clear: bool = False
    """Whether that rule is about an outage, and so lets the run resume."""


class _Condition:
    """It is tried at every call, which costs more than a quick call does. So the last answer is kept while it holds."""

    def __init__(self, rule: str, expression: Expression) -> None:
        self.rule, self.expression = rule, expression
        self.names = sorted(set(map(str, expression.references())))
        nodes = list(ast.walk(expression.tree))
        self._only_compares = all(isinstance(node, _COMPARING) for node in nodes)
        self._thresholds = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, int | float)]
        self._last: tuple[object, bool] | None = None

    def _position(self, values: list[float]) -> object:
        """Where a condition only compares, all that matters is on which side of each threshold a counter is."""
        if not self._only_compares:
            return values
        pairs = [*product(values, [0, *self._thresholds]), *combinations(values, 2)]
        return [(a, b) if math.isclose(a, b) else a > b for a, b in pairs]

    def holds(self, counters: Mapping[str, float]) -> bool:
        """One that is undefined, as a share of no calls is, does not hold yet."""
        position = self._position([counters[name] for name in self.names])
        if self._last is None or self._last[0] != position:
            scope = Scope(None, lambda name: (ResultTable.single(float(counters[str(name)])), "estimate"))
            self._last = position, bool(Evaluation(self.expression, scope).for_one().truths()[0])
        return self._last[1]


class StoppingRules:
    def __init__(self, outlines: Iterable[Outline]) -> None:
        rules = [outline for outline in outlines if outline.clause.kind == "stopping"]
        self._conditions = [
            _Condition(outline.clause.id, rule.condition)
            for outline in rules
            for rule in outline.rules
            if rule.condition
        ]
        self.cap = min(((outline.cap[0], outline.clause.id) for outline in rules if outline.cap), default=None)
        """The lowest, and the rule that states it."""

    def reads(self, counter: str) -> bool:
        return any(counter in condition.names for condition in self._conditions)

    def fired(self, counters: Mapping[str, float]) -> Halt | None:
        """The first rule that fires, and why."""
        for condition in self._conditions:
            if condition.holds(counters):
                values = " and ".join(f"{name} at {counters[name]:,.6g}" for name in condition.names)
                reason = condition.expression.text + (f", with {values}" if values else "")
                return Halt(reason, condition.rule, bool({*PASSING} & {*condition.names}))
        if self.cap and counters["spend"] > self.cap[0] * (1 + TOLERANCE):
            spent = f"{dollars(counters['spend'])} is spent, past the cap of {dollars(self.cap[0])}"
            return Halt(f"{spent}, for a server charged more than the plan's prices", self.cap[1])
        return None
