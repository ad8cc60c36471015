"""Execute a study: each clause once, and after every clause before it."""

import sys
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from exante.errors import BreachError, EvidenceMissingError, ExanteError, FreezeError, Place, PlanError
from exante.freeze.provenance import unfrozen_modules
from exante.loading import Loaded
from exante.plan.code import explain_crash
from exante.plan.lineage import computed_from
from exante.plan.outline import Outline
from exante.run.blocking import obstacle_to
from exante.run.clause import RunningClause
from exante.run.collected import collection_record
from exante.run.concluding import conclude
from exante.run.evidence import Evidence
from exante.run.live import Live
from exante.run.record import ClauseRecord, Record, StepRecord
from exante.run.registered import freeze_record, label
from exante.run.store import Store
from exante.versions import versions

if TYPE_CHECKING:
    from exante.run.collecting import Collector


class StudyRun:
    def __init__(self, study: Loaded, live: Live | None = None) -> None:
        self.collector: Collector | None = None
        if not study.plan.problems and any(o.stages or o.awaits_approval for o in study.plan.outlines.values()):
            from exante.run import collecting

            try:
                self.collector = collecting.Collector(study, live)
            except FreezeError as error:
                refused = replace(study.plan, outlines={}, problems=[error])
                study = replace(study, plan=refused, changed=study.registration is not None)
        self.study, self.plan = study, study.plan
        present = study.registration.present.values() if study.registration else ()
        checked = {file: digest for files in present for file, digest in files.items()}
        self._store = Store(Evidence(self.plan.folder.root, self.plan.files, expected=checked))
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
            evidence=self._evidence(),
            collection=collection_record(self.collector) if self.collector else None,
            freeze=freeze_record(self.study),
            refused=refused,
            warnings=[str(warning) for warning in self.plan.warnings],
            clauses=[self._done[clause.id].record for clause in study.clauses if clause.id in self._done],
            not_executed=[clause.id for clause in study.clauses if clause.id not in self._done],
            plan_digest=self.plan.digest,
            data_digests=self._store.evidence.digests,
            versions=versions(),
        )

    def _evidence(self) -> Literal["collected", "recorded", "none"]:
        """The rows that models are asked about are no evidence, and nor is a pilot."""
        if self.collector and any(outline.stages for outline in self.plan.outlines.values()):
            return "collected" if self.collector.freeze and self.collector.account.finished else "none"
        return "recorded" if self._store.evidence.has_read else "none"

    def _execute(self, outline: Outline) -> RunningClause:
        registration = self.study.registration
        running = RunningClause(self.plan, outline, self._store, dict(self._done), _blank_record(outline))
        record, done = running.record, {name: done.record for name, done in self._done.items()}
        running.collector = self.collector
        if registration:
            running.defaults = registration.revision.defaults
        if obstacle := obstacle_to(outline, done, self._store.tables):
            record.verdict, record.reason, record.blocked_by = obstacle.verdict, obstacle.reason, obstacle.cause.id
        else:
            modules = set(sys.modules)
            try:
                self._run_steps(running)
            except KeyboardInterrupt:
                raise
            except BaseException as error:  # Also sys.exit and pytest.skip, by which a step could leave no verdict.
                self._explain(record, error, running.place)
            running.tables, running.resampling = {}, None
            self._answer_for(running, set(sys.modules) - modules)
        if registration:
            label(running.record, registration.labels(outline))
        elif record.kind == "hypothesis" and record.ran_through and any(o.stages for o in computed_from(outline)):
            running.warn("This rests on a pilot, and is no evidence.")
        return running

    def _run_steps(self, running: RunningClause) -> None:
        if self.study.registration:
            self.study.registration.require_evidence(running.outline)
        for bound, step in zip(running.outline.steps, running.record.steps, strict=True):
            step.status = "stopped here"
            if bound.sentence.function(running, *bound.unnamed, **bound.named) is not None:
                raise PlanError("What a step returns is not used. To give a verdict, call clause.decide(...).")
            step.status = "done"
        conclude(running)

    def _answer_for(self, running: RunningClause, imported: set[str]) -> None:
        """Under a freeze, nothing is shown that came from unfrozen code, or from data that could not be pinned."""
        registration, record = self.study.registration, running.record
        if registration is None:
            return
        try:
            for violation in unfrozen_modules(self.plan.folder, registration.revision.files, sorted(imported)):
                raise violation
            if record.kind == "hypothesis" and (record.results or record.verdict not in ("not run", "error")):
                registration.sight(running.outline)
        except ExanteError as error:
            running.record = _blank_record(running.outline)
            self._explain(running.record, error, running.outline.clause.place)

    def _explain(self, record: ClauseRecord, error: BaseException, place: Place) -> None:
        known = error if isinstance(error, ExanteError) else explain_crash(error, self.plan.folder)
        if isinstance(known, EvidenceMissingError):
            record.verdict, record.reason = "not run", known.cause
        else:
            record.verdict = "failed" if isinstance(known, BreachError) and record.kind == "gate" else "error"
            record.reason = str(known.at(place))


def run_study(study: Loaded, live: Live | None = None) -> Record:
    """Execute every clause, without pytest."""
    run = StudyRun(study, live)
    selected = [] if run.plan.problems else [run.verdict_of(clause_id).id for clause_id in run.plan.outlines]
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
