"""Write a run's record and its views to reports/<study>/."""

from pathlib import Path

from pydantic import ValidationError

from exante.report.allure import write_results
from exante.report.markdown import markdown
from exante.run.record import Record
from exante.writing import write_whole


def write_reports(record: Record, folder: Path, tag: str = "") -> bool:
    """Returns False, and writes nothing, where that would replace a complete record by a partial one.

    `tag` keeps the reports of an earlier revision beside the current ones.
    """
    path = folder / f"verdicts{tag}.json"
    if not record.complete and not record.refused and _stands(path, record):
        return False
    write_whole(path, (record.model_dump_json(indent=2) + "\n").encode())
    write_whole(folder / f"verdicts{tag}.md", markdown(record).encode())
    write_results(record, folder / f"allure-results{tag}")
    return True


def _stands(path: Path, new: Record) -> bool:
    """Whether the file holds a complete record of the same plan and data, which the new one bears out."""
    try:
        old = Record.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return False
    verdicts = {clause.id: clause.verdict for clause in old.clauses}
    return (
        old.complete
        and (old.plan_digest, old.data_digests) == (new.plan_digest, new.data_digests)
        and (old.collection, old.simulation) == (new.collection, new.simulation)
        and (old.freeze.state, old.freeze.id) == (new.freeze.state, new.freeze.id)
        and all(verdicts.get(clause.id) == clause.verdict for clause in new.clauses)
    )
