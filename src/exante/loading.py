"""Turn a study's files into a plan that is ready to run, or into the reasons why it is not."""

from importlib import import_module

from exante.errors import ExanteError
from exante.plan.code import load_vocabulary
from exante.plan.lint import outline_study
from exante.plan.parsing import parse_study
from exante.plan.plan import Plan
from exante.plan.vocabulary import STOCK, Vocabulary
from exante.plan.workspace import StudyFolder


def stock_vocabulary() -> Vocabulary:
    import_module("exante.steps")
    return STOCK


def load_plan(folder: StudyFolder) -> Plan:
    """Parse and lint a study. No data is read."""
    stock_vocabulary()
    study, problems = parse_study(folder)
    try:
        own = load_vocabulary(folder)
    except ExanteError as error:
        return Plan(folder, study, {}, [*problems, error])
    # A clause that could not be read would make those that name it look wrong too.
    outlines, problems = ({}, problems) if problems else outline_study(study, own)
    # A fault in a Background is met once for each clause.
    distinct = {str(problem): problem for problem in problems}.values()
    return Plan(folder, study, outlines, sorted(distinct, key=lambda problem: problem.place or ("", 0)))
