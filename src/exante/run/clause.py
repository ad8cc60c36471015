"""The clause that is being executed: what every step receives."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from exante.errors import ExanteError, Place, PlanError, quoted
from exante.plan.expressions import Expression, Reference, is_aggregate, leaves
from exante.plan.outline import COUNTERS, Outline, Rule
from exante.plan.plan import Plan
from exante.plan.study import VERDICTS_OF_KIND
from exante.run.design import Design
from exante.run.record import ClauseRecord, Derivation
from exante.run.store import Store
from exante.tables.evaluation import Evaluation, Scope
from exante.tables.results import ResultTable
from exante.tables.table import WEIGHT, Table
from exante.tables.values import Values


@dataclass
class RunningClause:
    """One clause, while its steps run. Its tables are its own copies; only `store` outlasts it."""

    plan: Plan
    outline: Outline
    store: Store
    earlier: dict[str, "RunningClause"]
    record: ClauseRecord
    design: Design = field(default_factory=Design)
    results: dict[str, ResultTable] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    current: str | None = None

    @property
    def root(self) -> Path:
        """The workspace, to which paths are relative."""
        return self.plan.folder.root

    @property
    def place(self) -> Place:
        """The line of the step that is running."""
        running = (b for b, s in zip(self.outline.steps, self.record.steps, strict=True) if s.status == "stopped here")
        return next((bound.step.place for bound in running), self.outline.clause.place)

    @property
    def table(self) -> Table:
        """The current table, with this clause's columns and filters."""
        return self.scope.rows

    @table.setter
    def table(self, table: Table) -> None:
        self.tables[table.name], self.current = table, table.name

    @property
    def scope(self) -> Scope:
        return Scope(
            table=self.tables.get(self.current or ""),
            lookup=self._look_up,
            results=list(self.results),
            grouping=self.design.grouping,
            planned=self.plan.labels,
            warn=self.warn,
        )

    def evaluate(self, expression: Expression) -> Evaluation:
        return Evaluation(expression, self.scope)

    def note(self, text: str) -> None:
        """Put on the record something that was skipped or left out."""
        if text not in self.record.notes:
            self.record.notes.append(text)

    def warn(self, text: str) -> None:
        """Put on the record something that a reader should weigh."""
        if text not in self.record.warnings:
            self.record.warnings.append(text)

    def decide(self, verdict: str, reason: str) -> None:
        """Give a verdict, unless an earlier rule does. For a study's own `then` step."""
        allowed = (*VERDICTS_OF_KIND[self.record.kind], "undecided")
        if verdict not in allowed:
            raise PlanError(f'A {self.record.kind} cannot be "{verdict}". Use one of {quoted(allowed)}.')
        self.rules.append(Rule(verdict, None, None, self.place, reason))

    def derive(self, name: str, expression: Expression) -> None:
        """Add a column, for this clause."""
        before = self.table
        self.table = before.with_column(name, self.evaluate(expression).for_rows().series)
        if before.unfiltered is not None:
            # The filtered-out rows get it too where they can, so that their groups stay in being.
            unfiltered = before.unfiltered.drop(name, strict=False)
            if not any(map(is_aggregate, leaves(expression.tree))):
                with suppress(ExanteError):
                    scope = replace(self.scope, table=before.whole, warn=lambda _: None)
                    unfiltered = unfiltered.with_columns(Evaluation(expression, scope).for_rows().series.alias(name))
            self.table = replace(self.table, unfiltered=unfiltered)

    def rows_where(self, condition: Expression) -> pl.Series:
        """Whether each row meets the condition. No row may be undefined, for it would vanish uncounted."""
        evaluation = self.evaluate(condition)
        values: Values = evaluation.for_rows()
        truths = values.truths()
        if truths.has_nulls():
            cause = f": {evaluation.causes[0]}" if evaluation.causes else ""
            raise ExanteError(
                f"{condition.text} is undefined for {self.table.place(truths.is_null().arg_true()[0])}{cause}. "
                'Say what becomes of such rows, with "missing(x) or ..." or "not missing(x) and ...".'
            )
        return truths

    def add_result(self, name: str, result: ResultTable, derivation: Derivation) -> None:
        self.results[name] = result
        self.record.results[name] = result.rows()
        self.record.derivations[name] = derivation

    def warn_if_tally_is_uncounted(self) -> None:
        tally = self.store.weights.get(self.current or "")
        if tally and WEIGHT not in self.table.frame and self.table.find(tally[0]):
            self.warn(f'Each row of "{self.current}" counts once here, and "{tally[0]}" times in {tally[1]}.')

    def _look_up(self, reference: Reference) -> tuple[ResultTable, str] | None:
        head, *rest = reference.path
        table = self.tables.get(self.current or "")
        if head in self.results:
            if table and str(reference) in table.columns:
                raise PlanError(f'"{reference}" is both a column of "{table.name}" and a result. Rename the result.')
            return self.results[head], ".".join(rest) or "estimate"
        if head in self.earlier and rest:
            return self.earlier[head].result(rest[0]), ".".join(rest[1:]) or "estimate"
        if self.record.kind == "stopping" and str(reference) in COUNTERS and not (table and table.find(head)):
            self.note("exante has collected nothing for this study, so its counters are 0.")
            return ResultTable.single(0.0), "estimate"
        return None

    def result(self, name: str) -> ResultTable:
        """One of this clause's results, for a later clause."""
        if name not in self.results:
            raise PlanError(f'{self.record.id} has no result "{name}". It has {quoted(self.results) or "none"}.')
        return self.results[name]
