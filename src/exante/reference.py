"""The reference to the language, made from the registries: for `exante steps`, and for docs/."""

import inspect
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from exante.plan.expressions import FUNCTIONS
from exante.plan.options import REQUIRED, Option
from exante.plan.vocabulary import Method, Vocabulary


@dataclass(frozen=True)
class Entry:
    section: str
    forms: list[str]
    meaning: str
    options: list[str]
    example: str


def entries(vocabulary: Vocabulary) -> Iterator[Entry]:
    for function, same in groupby(vocabulary.sentences, key=lambda sentence: sentence.function):
        sentences = list(same)
        module = inspect.getmodule(function)
        section = inspect.getdoc(module) if function.__module__.startswith("exante.") else None
        meaning, example = _documentation(function)
        forms = [sentence.usage for sentence in sentences]
        forms = sorted(forms, key=lambda form: (form.split()[:3], len(form))) if len(forms) < 5 else forms
        yield Entry(section or "The study's own", forms, meaning, _options(sentences[0].options), example)
    for method in vocabulary.methods:
        meaning, example = _documentation(method.function)
        if method.fields is not None:
            meaning += f"\n\nDesign: {method.design}. Gives {', '.join(['estimate', *method.fields, 'n'])}."
        yield Entry("Methods", [method.name], meaning, _options(method.options), example or _example(method))
    for entry in sorted(FUNCTIONS.values(), key=lambda entry: entry.is_aggregate):
        meaning, example = _documentation(entry.compute)
        form = f"{entry.name}{entry.signature}".replace("*, ", "").replace("x=None", "[x]")
        yield Entry("Aggregates" if entry.is_aggregate else "Functions", [form], meaning, [], example)


def _documentation(function: Callable[..., object]) -> tuple[str, str]:
    meaning, _, example = (inspect.getdoc(function) or "").partition("Example:")
    paragraphs = [" ".join(paragraph.split()) for paragraph in meaning.strip().split("\n\n")]
    return "\n\n".join(paragraphs), textwrap.dedent(example).strip()


def _options(options: dict[str, Option]) -> list[str]:
    lines = []
    for option in options.values():
        default = {True: "yes", False: "no"}[option.default] if isinstance(option.default, bool) else option.default
        state = "required" if default is REQUIRED else None if default in (None, ()) else f"default {default}"
        detail = "; ".join(filter(None, [", ".join(option.choices), state]))
        lines.append(f"{option.name} ({detail})" if detail else option.name)
    return lines


def _example(method: Method) -> str:
    """The method's design, its sentence, and the options that it cannot do without."""
    design = [line for line in method.example.splitlines() if not line.startswith("|")]
    rows = [line for line in method.example.splitlines() if line.startswith("|")]
    for option in method.options.values():
        if option.default is REQUIRED and option.choices and not any(f"| {option.name} " in row for row in rows):
            rows.append(f"| {option.name} | {option.choices[0]} |")
    rows = _aligned(rows)
    return "\n".join([*design, f'When "result" is the {method.name}', *(f"  {row}" for row in rows)])


def as_text(found: list[Entry], width: int) -> Iterator[str]:
    for section, group in groupby(found, key=lambda entry: entry.section):
        yield f"{section.upper()}\n"
        for entry in group:
            yield from (f"  {form}" for form in entry.forms)
            options = [f"Options: {', '.join(entry.options)}"] if entry.options else []
            for paragraph in filter(None, [*entry.meaning.split("\n\n"), *options]):
                yield textwrap.fill(paragraph, width, initial_indent=" " * 6, subsequent_indent=" " * 6)
            if entry.example:
                yield "      Example:\n" + textwrap.indent(entry.example, " " * 8)
            yield ""


def _aligned(rows: list[str]) -> list[str]:
    cells = [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]


def as_markdown(found: list[Entry]) -> Iterator[str]:
    for section, group in groupby(found, key=lambda entry: entry.section):
        yield f"## {section}\n"
        for entry in group:
            first, *others = entry.forms
            yield f"### `{first}`\n"
            if others:
                yield "Also: " + "; ".join(f"`{form}`" for form in others) + ".\n"
            yield from (textwrap.fill(text, 120, break_on_hyphens=False) + "\n" for text in entry.meaning.split("\n\n"))
            if entry.options:
                yield textwrap.fill(f"Options: {', '.join(entry.options)}.", 120, break_on_hyphens=False) + "\n"
            yield f"```{'python' if section in ('Functions', 'Aggregates') else 'gherkin'}\n{entry.example}\n```\n"
