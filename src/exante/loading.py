"""Turn a study's files into a plan that is ready to run, or into the reasons why it is not."""

import shutil
import sys
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from exante.errors import ExanteError, FreezeError
from exante.freeze.archive import unpack
from exante.freeze.comparison import data_differences, plan_differences, way_out
from exante.freeze.evidence import traces
from exante.freeze.provenance import foreign_code
from exante.freeze.registration import Registration
from exante.freeze.revisions import Freeze, read_freeze, successor_of
from exante.freeze.sightings import read_sightings
from exante.plan.code import load_vocabulary
from exante.plan.collections import collection_faults
from exante.plan.lint import outline_study
from exante.plan.parsing import parse_study
from exante.plan.plan import Plan
from exante.plan.vocabulary import STOCK, Vocabulary
from exante.plan.workspace import StudyFolder


def stock_vocabulary() -> Vocabulary:
    import_module("exante.steps")
    return STOCK


def load_plan(folder: StudyFolder, *, frozen: bool = False) -> Plan:
    """Parse and lint a study. No data is read.

    A `frozen` plan passed lint once, so what is found in it now comes from a newer exante. That only warns, unless a
    step cannot be executed at all.
    """
    stock_vocabulary()
    study, problems = parse_study(folder)
    modules = set(sys.modules)
    try:
        own = load_vocabulary(folder)
    except ExanteError as error:
        return Plan(folder, study, {}, [*problems, error])
    imported = sorted(set(sys.modules) - modules)
    # A clause that could not be read would make those that name it look wrong too.
    outlines, more = outline_study(study, own, frozen=frozen) if frozen or not problems else ({}, [])
    more += [] if more else collection_faults(folder.root, list(outlines.values()))
    # A fault in a Background is met once for each clause.
    found = sorted({str(problem): problem for problem in problems + more}.values(), key=lambda p: p.place or ("", 0))
    can_run = frozen and all(len(outline.steps) == len(outline.clause.steps) for outline in outlines.values())
    return Plan(folder, study, outlines, [] if can_run else found, found if can_run else [], imported)


@dataclass
class Loaded:
    """A study, checked against its freeze."""

    folder: StudyFolder
    plan: Plan
    registration: Registration | None = None
    """None for a draft, and for a freeze that cannot be read."""
    changed: bool = False
    scratch: TemporaryDirectory[str] | None = None
    """Holds the files of an earlier revision for as long as this lives."""


def load_study(folder: StudyFolder, number: int | None = None) -> Loaded:
    """The study as it is now, or the revision of that number. The code of a changed one is never executed."""
    loaded = Loaded(folder, Plan(folder, parse_study(folder)[0], {}, []))
    try:
        if (freeze := read_freeze(folder)) is None:
            return Loaded(folder, load_plan(folder))
        faults = _load_frozen(loaded, freeze, number)
    except FreezeError as error:
        faults = [error]
    if faults:
        loaded.plan, loaded.changed = replace(loaded.plan, outlines={}, problems=faults, warnings=[]), True
    return loaded


def _load_frozen(loaded: Loaded, freeze: Freeze, number: int | None) -> list[ExanteError]:
    folder, revision = loaded.folder, freeze.revisions[(number or 0) - 1]
    successor, sightings = successor_of(folder, freeze), read_sightings(folder, freeze)
    registration = loaded.registration = Registration(folder, freeze, revision, sightings, successor, bool(number))
    differences = [] if number or successor else plan_differences(folder, revision)
    if number or not successor:
        registration.traces = traces(folder, freeze, sightings, registration.present)
        differences += data_differences(freeze, [*sightings, *registration.traces], registration.present)
    if differences:
        return [FreezeError(text) for text in (*differences, way_out(freeze))]
    if number or successor:
        loaded.scratch = TemporaryDirectory()
        folder = unpack(folder, revision, Path(loaded.scratch.name) / "workspace")
        for file in (file for files in registration.present.values() for file in files if number):
            _lend(loaded.folder.root, folder.root, file)
    loaded.plan = load_plan(folder, frozen=True)
    if lacking := [clause.id for clause in revision.clauses if clause.id not in loaded.plan.outlines]:
        cause = f"This exante cannot read {lacking[0]}. It was frozen with {revision.versions.get('pytest-exante')}."
        loaded.plan = replace(loaded.plan, problems=loaded.plan.problems or [*loaded.plan.warnings, ExanteError(cause)])
    return list(foreign_code(loaded.plan, revision.files))


def _lend(workspace: Path, scratch: Path, file: str) -> None:
    """Give an earlier revision one of the workspace's data files."""
    if not (scratch / file).resolve().is_relative_to(scratch.resolve().parent):
        raise FreezeError(f"{file} is too far outside the workspace for an earlier revision to read. Use git checkout.")
    (scratch / file).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(workspace / file, scratch / file)
