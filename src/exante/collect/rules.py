"""The plan's stopping rules, as the runner tries them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from exante.plan.expressions import Expression
from exante.plan.outline import Outline
from exante.tables.evaluation import Evaluation
from exante.tables.results import ResultTable
from exante.tables.scope import Scope


@dataclass
class _Condition:
    rule: str
    expression: Expression
    names: list[str]
    _last: tuple[list[float], bool] | None = field(default=None, repr=False)

    def holds(self, counters: Mapping[str, float]) -> bool:
        """One that is undefined, as a share of no calls is, does not hold yet."""
        values = [counters[name] for name in self.names]
        if self._last is None or self._last[0] != values:
            scope = Scope(None, lambda name: (ResultTable.single(float(counters[str(name)])), "estimate"))
            self._last = values, bool(Evaluation(self.expression, scope).for_one().truths()[0])
        return self._last[1]


class StoppingRules:
    def __init__(self, outlines: Iterable[Outline]) -> None:
        rules = [outline for outline in outlines if outline.clause.kind == "stopping"]
        self._conditions = [
            _Condition(outline.clause.id, rule.condition, sorted(set(map(str, rule.condition.references()))))
            for outline in rules
            for rule in outline.rules
            if rule.condition
        ]
        self.cap = min(((outline.cap[0], outline.clause.id) for outline in rules if outline.cap), default=None)
        """The lowest, and the rule that states it."""

    def reads(self, counter: str) -> bool:
        return any(counter in condition.names for condition in self._conditions)

    def fired(self, counters: Mapping[str, float]) -> tuple[str, str] | None:
        """The first rule that fires, and why."""
        for condition in self._conditions:
            if condition.holds(counters):
                values = " and ".join(f"{name} at {counters[name]:,.6g}" for name in condition.names)
                return condition.rule, condition.expression.text + (f", with {values}" if values else "")
        return None
