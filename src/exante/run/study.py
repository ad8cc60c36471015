"""Execute a study: each clause once, and after every clause before it."""

import platform
from collections.abc import Collection
from importlib.metadata import version

from exante.errors import BreachError, EvidenceMissingError, ExanteError, Place, PlanError
from exante.plan.code import explain_crash
from exante.plan.outline import Outline
from exante.plan.plan import Plan
from exante.run.blocking import obstacle_to
from exante.run.clause import RunningClause
from exante.run.concluding import conclude
from exante.run.evidence import Evidence
from exante.run.record import ClauseRecord, Record, StepRecord
from exante.run.store import Store

_VERSIONED = ("pytest-exante", "numpy", "scipy", "polars")


class StudyRun:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._store = Store(Evidence(plan.folder.root, plan.files))
        self._done: dict[str, RunningClause] = {}

    def verdict_of(self, clause_id: str) -> ClauseRecord:
        """Execute the clause, and first every earlier one that has not run. So no selection can pass over a gate."""
        for outline in self.plan.outlines.values():
            if clause_id in self._done:
                break
            if outline.clause.id not in self._done:
                self._done[outline.clause.id] = self._execute(outline)
        return self._done[clause_id].record

    def record(self, selected: Collection[str]) -> Record:
        """The record so far. `selected` are the clauses that were asked for in their own right."""
        study, refused = self.plan.study, [str(problem) for problem in self.plan.problems]
        return Record(
            study=study.name,
            title=study.title,
            complete=not refused and all(clause.id in selected for clause in study.clauses),
            evidence="recorded" if self._store.evidence.has_read else "none",
            refused=refused,
            clauses=[self._done[clause.id].record for clause in study.clauses if clause.id in self._done],
            not_executed=[clause.id for clause in study.clauses if clause.id not in self._done],
            plan_digest=self.plan.digest,
            data_digests=self._store.evidence.digests,
            versions={"python": platform.python_version()} | {name: version(name) for name in _VERSIONED},
        )

    def _execute(self, outline: Outline) -> RunningClause:
        running = RunningClause(self.plan, outline, self._store, dict(self._done), _blank_record(outline))
        record = running.record
        if obstacle := obstacle_to(
            outline, {name: done.record for name, done in self._done.items()}, self._store.tables
        ):
            record.verdict, record.reason, record.blocked_by = obstacle.verdict, obstacle.reason, obstacle.cause.id
            return running
        try:
            for bound, step in zip(outline.steps, record.steps, strict=True):
                step.status = "stopped here"
                if bound.sentence.function(running, *bound.unnamed, **bound.named) is not None:
                    raise PlanError("What a step returns is not used. To give a verdict, call clause.decide(...).")
                step.status = "done"
            conclude(running)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # Also sys.exit and pytest.skip, by which a step could leave no verdict.
            self._explain(record, error, running.place)
        running.tables, running.resampling = {}, None
        return running

    def _explain(self, record: ClauseRecord, error: BaseException, place: Place) -> None:
        known = error if isinstance(error, ExanteError) else explain_crash(error, self.plan.folder)
        if isinstance(known, EvidenceMissingError):
            record.verdict, record.reason = "not run", known.cause
        else:
            record.verdict = "failed" if isinstance(known, BreachError) and record.kind == "gate" else "error"
            record.reason = str(known.at(place))


def run_study(plan: Plan) -> Record:
    """Execute every clause, without pytest."""
    run = StudyRun(plan)
    selected = [] if plan.problems else [run.verdict_of(clause_id).id for clause_id in plan.outlines]
    return run.record(selected)


def _blank_record(outline: Outline) -> ClauseRecord:
    clause = outline.clause
    return ClauseRecord(
        id=clause.id,
        title=clause.title,
        kind=clause.kind,
        standing=clause.standing,
        sources=list(clause.sources),
        description=clause.description,
        place=str(clause.place),
        steps=[StepRecord(keyword=s.keyword, text=s.text, table=list(map(list, s.table or ()))) for s in clause.steps],
    )
