"""Match every step to its sentence, and find what is wrong with a plan without its data."""

import inspect
import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from pathlib import Path

from exante.errors import ExanteError, PlanError, nearest, suggest
from exante.plan.options import read_options
from exante.plan.outline import BoundStep, Outline, add_step
from exante.plan.study import Step, Study
from exante.plan.vocabulary import STOCK, STRAY, Sentence, Vocabulary

_KEYWORDS = ("Given", "When", "Then", "And", "But", "Scenario:", "Background:")
_ENGLISH = {"a", "an", "any", "band", "even", "give", "gives", "hand", "ten", "than", "the", "them", "they", "end"}
_FIRST_RULE = {
    "gate": "it passes if",
    "hypothesis": "it is confirmed if",
    "stopping": "it fires if",
    "decision": 'the decision is "BRANCH" if',
}


class ClashError(PlanError):
    """Several functions claim one step."""

    def __init__(self, cause: str, winner: Sentence | None) -> None:
        super().__init__(cause)
        self.winner = winner


def outline_study(
    study: Study, own: Vocabulary, *, frozen: bool = False
) -> tuple[dict[str, Outline], list[ExanteError]]:
    """Each clause's outline, in the order of execution, and every fault found."""
    vocabulary = STOCK + own
    outlines: dict[str, Outline] = {}
    mistyped = list(_mistyped_steps(study, vocabulary))
    problems = [*mistyped, *_bad_guards(study), *_overridden_methods(study, own)]
    ids = frozenset(clause.id for clause in study.clauses)
    for clause in study.in_order:
        # After a fault the outline has a hole. Being opaque keeps that fault from showing again as others.
        outline = Outline(clause, vocabulary, dict(outlines), ids, opaque=bool(mistyped))
        outlines[clause.id] = outline
        sound = not mistyped
        for step in clause.steps:
            try:
                add_step(outline, bind(step, vocabulary, problems.append if frozen else None))
            except ExanteError as error:
                problems.append(error.at(step.place))
                outline.opaque, sound = True, False
        if clause.kind == "exclusion" and outline.opaque and outline.table:
            outline.changes.add(outline.table)
        if sound:
            problems += _unfinished(outline)
    return outlines, problems


def bind(step: Step, vocabulary: Vocabulary, tolerate: Callable[[ExanteError], None] | None = None) -> BoundStep:
    """With `tolerate`, the study's own sentence wins over any other, and the clash is only told."""
    try:
        sentence = _sentence_for(step.text, vocabulary)
    except ClashError as clash:
        if tolerate is None or clash.winner is None:
            raise
        tolerate(clash.at(step.place))
        sentence = clash.winner
    unnamed, named = sentence.arguments(step.text)
    if sentence.takes_table:
        named["table"] = step.table
    else:
        named |= read_options(sentence.options, step.table, "This sentence")
    return BoundStep(step, sentence, unnamed, named)


def _sentence_for(text: str, vocabulary: Vocabulary) -> Sentence:
    matches = [sentence for sentence in vocabulary.sentences if sentence.matches(text)]
    if len(matches) > 1:
        matches = [sentence for sentence in matches if _can_mean(sentence, text, vocabulary)] or matches[:1]
    own = [sentence for sentence in matches if sentence not in STOCK.sentences]
    winner = next(iter(own or matches), None) if len(own or matches) == 1 else None
    for stray in STRAY.sentences:
        if stray.matches(text):
            raise ClashError(
                f"{_defined(stray.function)} is not part of this study. Move it to steps/<study>.py.", winner
            )
    if not matches:
        closest = max(vocabulary.sentences, key=lambda sentence: _likeness(text, sentence))
        quotes = ' Use straight double quotes (").' if re.search("[\u201c\u201d\u2018\u2019]|'.*'", text) else ""
        raise PlanError(f"Unknown sentence: {text}\nDid you mean: {closest.usage}{quotes}")
    if len(matches) > 1:
        first, last = matches[0], matches[-1]
        clash = f"overrides the stock sentence: {first.usage}" if first in STOCK.sentences else None
        clash = clash or f"matches this step, and so does {first.function.__name__}"
        raise ClashError(f"{_defined(last.function)} {clash}. Reword its pattern.", winner)
    return matches[0]


def _can_mean(sentence: Sentence, text: str, vocabulary: Vocabulary) -> bool:
    """False for `"x" is the answer`, which has the form of a method's sentence and names no method."""
    if ":Method}" not in sentence.pattern:
        return True
    name = sentence.arguments(text)[1]["method"].casefold()
    return any(method.name.casefold() == name for method in vocabulary.methods)


def _defined(function: Callable[..., object]) -> str:
    code = inspect.unwrap(function).__code__
    return f"The function {function.__name__} ({Path(code.co_filename).name}, line {code.co_firstlineno})"


def _likeness(text: str, sentence: Sentence) -> float:
    """How alike a step and a sentence are, leaving aside quoted names and a closing expression."""
    wording = re.sub(r'"[^"]*"', '""', sentence.usage)
    text = re.sub(r'"[^"]*"', '""', text)
    if sentence.pattern.endswith((":Expression}", ":Method}")):
        wording = wording.rpartition(" ")[0]
        text = " ".join(text.split()[: len(wording.split())])
    return SequenceMatcher(None, text.casefold(), wording.casefold()).ratio() + len(wording) / 1000


def _mistyped_steps(study: Study, vocabulary: Vocabulary) -> Iterator[ExanteError]:
    """Gherkin takes a first step with a mistyped keyword for description, and drops it."""
    previous = None
    for place, line in study.prose:
        word, _, rest = line.partition(" ")
        keyword = nearest(word, _KEYWORDS, 0.65)
        continues = previous == (place.path, place.line - 1)
        previous = place
        is_step = any(s.matches(text) for s in vocabulary.sentences for text in (line, rest.strip()))
        # A paragraph may wrap onto a line that starts with "and", but does not open with one.
        misspelt = not continues and word.casefold() not in _ENGLISH and nearest(word, _KEYWORDS, 0.8)
        resembles = keyword and max(_likeness(rest, sentence) for sentence in vocabulary.sentences) > 0.9
        if is_step or resembles or (misspelt and word not in _KEYWORDS):
            remedy = f'Did you mean "{keyword}"?' if keyword else "Start it with Given, When or Then."
            if word in _KEYWORDS:
                remedy = 'Put "Background:" or "Scenario:" above it.'
            yield PlanError(f'"{line}" reads as description, and would never run. {remedy}', place)


def _bad_guards(study: Study) -> Iterator[ExanteError]:
    order = study.in_order
    for index, gate in enumerate(order):
        later = [clause.id for clause in order[index + 1 :]]
        for guarded in gate.guards or ():
            if guarded not in later:
                cause = f'{gate.id} guards "{guarded}", which is no later clause. {suggest(guarded, later)}'
                yield PlanError(cause, gate.place)


def _overridden_methods(study: Study, own: Vocabulary) -> Iterator[ExanteError]:
    taken = [method.name.casefold() for method in STOCK.methods]
    for method in own.methods:
        if method.name.casefold() in taken and study.clauses:
            cause = f'{_defined(method.function)} overrides the method "{method.name}". Give it another name.'
            yield PlanError(cause, study.clauses[0].place)
        taken.append(method.name.casefold())


def _unfinished(outline: Outline) -> Iterator[ExanteError]:
    clause = outline.clause
    concludes = [bound.sentence.keyword == "Then" for bound in outline.steps]
    for name in outline.open_choices:
        yield PlanError(f'The choice of a method is not ended. Add: "{name}" is the METHOD otherwise', clause.place)
    if clause.kind == "scope" and not clause.steps:
        return  # Its description is its scope.
    if all(step.in_background for step in clause.steps):
        yield PlanError(f"{clause.id} has no steps. Write what it does, with Given, When or Then.", clause.place)
    elif clause.kind in _FIRST_RULE and not (any(concludes) or outline.cap):
        cause = f"{clause.id} has no verdict rule. End it with: Then {_FIRST_RULE[clause.kind]} ..."
        yield PlanError(cause, clause.place)
    elif clause.kind == "exclusion" and not (outline.opaque or outline.design & {"exclusions", "no exclusions"}):
        yield PlanError(
            f'{clause.id} excludes nothing: "only rows" ends with its clause. '
            'Write: rows where ... are excluded as "REASON", or: no rows are excluded',
            clause.place,
        )
    elif concludes != sorted(concludes):
        late = outline.steps[concludes.index(False, concludes.index(True))].step
        yield PlanError("This step comes after a verdict rule. Move it above the rules.", late.place)
