"""Put a study's freeze on its record."""

from itertools import pairwise

from exante.freeze.registration import Labels
from exante.loading import Loaded
from exante.run.record import Amendment, ClauseRecord, FreezeRecord, Removed


def freeze_record(study: Loaded) -> FreezeRecord:
    registration = study.registration
    if registration is None:
        return FreezeRecord(state="changed" if study.changed else "draft")
    revision, history = registration.revision, registration.history
    first, standing = history[0], {clause.id for clause in revision.clauses}
    removed = {
        change.clause.id: Removed(**change.clause.model_dump(), revision=r.number)
        for r in history
        for change in r.changes
        if change.what == "removed" and change.clause.id not in standing
    }
    return FreezeRecord(
        state="changed" if study.changed else "intact",
        revision=revision.number,
        id=revision.id,
        time=first.time,
        latest=registration.freeze.latest.number,
        amendments=[
            Amendment(
                revision=r.number,
                parent=before.id,
                time=r.time,
                reason=r.reason or "",
                clauses={c.clause.id: c.what for c in r.changes},
            )
            for before, r in pairwise(history)
        ],
        sightings=list({s.model_dump_json(): s for s in (*registration.sightings, *registration.traces)}.values()),
        findings=revision.findings,
        piloted=study.folder.relative(study.folder.ledger) in first.seen,
        removed=list(removed.values()),
        supersedes=first.supersedes.study if first.supersedes else None,
        superseded_by=registration.successor,
        data={} if study.changed else {path: origin for path in revision.data if (origin := registration.origin(path))},
    )


def label(record: ClauseRecord, labels: Labels) -> None:
    record.standing = "post-hoc" if labels.post_hoc else record.standing
    record.retrospective = labels.retrospective
    record.notes += labels.notes
    record.warnings += labels.warnings
