"""Code that a frozen study would execute, and that is neither exante's nor frozen."""

import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from exante.errors import FreezeError, Place
from exante.plan.code import ENGINE, is_stock, source_of
from exante.plan.plan import Plan
from exante.plan.vocabulary import STRAY
from exante.plan.workspace import StudyFolder


def foreign_code(plan: Plan, files: Collection[str]) -> Iterator[FreezeError]:
    """`files` are the frozen ones. It does not matter where a step or method was registered."""
    frozen = {(plan.folder.root / path).resolve() for path in files}
    found = {}
    for outline in plan.outlines.values():
        used = [(bound.sentence.function, f'The step "{bound.step.text}"', bound.step.place) for bound in outline.steps]
        used += [
            (s.function, f'A step for "{b.step.text}"', b.step.place)
            for b in outline.steps
            for s in STRAY.sentences
            if s.matches(b.step.text)
        ]
        for method in outline.methods:
            rivals = [stray for stray in STRAY.methods if stray.name.casefold() == method.name.casefold()]
            used += [
                (f, f'The method "{m.name}"', outline.clause.place)
                for m in (method, *rivals)
                for f in (m.function, m.tally)
                if f
            ]
        for function, what, place in used:
            if not is_stock(function) and (source := source_of(function)) not in frozen:
                found[what, place] = FreezeError(
                    f"{what} is defined in {source.name if source else 'code with no file'}, which is neither exante's "
                    f"nor frozen. Define it in {plan.folder.relative(plan.folder.steps)}, or remove it.",
                    place,
                )
    yield from found.values()
    yield from unfrozen_modules(plan.folder, files, plan.imported)


def unfrozen_modules(folder: StudyFolder, files: Collection[str], modules: Iterable[str]) -> Iterator[FreezeError]:
    """The workspace's modules among these that the freeze lacks, as when one is imported by a computed name."""
    root, installed = folder.root.resolve(), (ENGINE, Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve())
    # A workspace may lie inside the installation, as /usr/src/app lies in /usr.
    installed_within = [place for place in installed if not root.is_relative_to(place)]
    frozen = {(root / path).resolve() for path in files}
    for name in modules:
        file = Path(path).resolve() if (path := getattr(sys.modules.get(name), "__file__", None)) else None
        if (
            file
            and file.is_relative_to(root)
            and file not in frozen
            and not any(map(file.is_relative_to, installed_within))
        ):
            yield FreezeError(
                f"The study loads {file.relative_to(root).as_posix()}, which is not frozen. "
                "Import it by a plain import statement, by its path from the workspace.",
                Place(folder.relative(folder.steps), 1),
            )
