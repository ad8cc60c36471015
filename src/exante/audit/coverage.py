"""Whether the clauses cover the prose: each section of plan.md is cited by a @source: tag, or marked as not binding."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt

from exante.errors import ExanteError, Place, PlanError, suggest
from exante.plan.plan import Plan

_MARK = r"(?:not[ -]binding|non-?binding)"
# The mark stands apart, for a "non-binding futility boundary" is a binding part of a plan.
_NOT_BINDING = re.compile(rf"(?:^|[(\[,:\u2013\u2014-])\s*{_MARK}\s*(?:$|[)\],:;]|-->)", re.IGNORECASE)
_OPENS_NOT_BINDING = re.compile(rf"[\W_]*(?:this (?:section )?is )?{_MARK} *(?:[.,:;)\]*_\n]|-->|$)", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:§ ?|(?i:section) )?([A-Za-z]{0,3}\.?\d[\w.]*?|(?:[A-Z]|[IVX]+)(?=[.:)]))[.:)]?(?:\s+|$)")
_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n(?:---|\.\.\.)$", re.DOTALL | re.MULTILINE)


@dataclass
class Section:
    heading: str
    level: int
    line: int
    text: str = ""
    """Its own, without that of its subsections."""
    is_binding: bool = True

    @property
    def names(self) -> list[str]:
        """What a tag can cite it by: its number, and its words."""
        numbered = _NUMBERED.match(self.heading)
        words = _NOT_BINDING.sub("", self.heading[numbered.end() if numbered else 0 :])
        return list(filter(None, [numbered and numbered[1], "-".join(re.findall(r"\w+", words.casefold()))]))


def sections_of(prose: str) -> list[Section]:
    """A lone heading of the first level is the title, and no section."""
    prose = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), prose)
    tokens, lines = MarkdownIt().parse(prose), prose.split("\n")
    heads = [
        (
            token.map,
            Section("".join(part.content for part in inline.children or ()), int(token.tag[1]), token.map[0] + 1),
        )
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and token.map and not token.level
    ]
    above: list[Section] = []
    for index, (span, section) in enumerate(heads):
        section.text = "\n".join(lines[span[1] : heads[index + 1][0][0] if index + 1 < len(heads) else None]).strip()
        above = [other for other in above if other.level < section.level]
        is_marked = _NOT_BINDING.search(section.heading) or _OPENS_NOT_BINDING.match(section.text)
        section.is_binding = not is_marked and all(other.is_binding for other in above)
        above.append(section)
    sections = [section for _, section in heads]
    has_title = [section.level for section in sections].count(1) == 1 and sections[0].level == 1
    return sections[1:] if has_title and len(sections) > 1 else sections


def coverage_findings(plan: Plan) -> Iterator[ExanteError]:
    file, clauses = plan.folder.specs / "plan.md", plan.study.clauses
    path = plan.folder.relative(file)
    try:
        sections = sections_of(file.read_text(encoding="utf-8-sig")) if file.is_file() else []
    except UnicodeDecodeError as error:
        yield PlanError(
            "This is not UTF-8 text. Save it as UTF-8.", Place(path, error.object.count(b"\n", 0, error.start) + 1)
        )
        return
    cited = {_plain(source) for clause in clauses for source in clause.sources}
    for clause in clauses:
        for source in clause.sources:
            found = [section for section in sections if _plain(source) in map(_plain, section.names)]
            if not found:
                known = [section.names[0] for section in sections if section.names]
                remedy = (
                    suggest(source, known) if file.is_file() else "Write that file, with a heading for each section."
                )
                yield PlanError(f'{clause.id} cites "{source}", which is no section of {path}. {remedy}', clause.place)
            elif len(found) > 1:
                lines = " and ".join(str(section.line) for section in found)
                yield PlanError(
                    f'{clause.id} cites "{source}", which {path} has at lines {lines}. Renumber one.', clause.place
                )
            elif not found[0].is_binding:
                yield PlanError(
                    f'{clause.id} cites "{source}", which is marked as not binding. Drop one of the two.', clause.place
                )
    for section in sections:
        if section.text and section.is_binding and not cited & set(map(_plain, section.names)):
            tag = f"@source:{section.names[0]}" if section.names else "@source:"
            cause = f'No clause cites "{section.heading}". Tag one {tag}, or end the heading with "(not binding)".'
            yield PlanError(cause, Place(path, section.line))


def _plain(name: str) -> str:
    return name.casefold().strip("§.")
