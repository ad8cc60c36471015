"""The plan in prose: the sections of specs/<study>/plan.md, and the names by which a @source: tag cites them."""

import re
from dataclasses import dataclass
from itertools import pairwise

from exante.errors import not_utf8
from exante.plan.workspace import StudyFolder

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

    def is_cited_by(self, source: str) -> bool:
        return _plain(source) in map(_plain, self.names)


def _plain(name: str) -> str:
    return name.casefold().strip("§.")


def read_sections(folder: StudyFolder) -> list[Section]:
    try:
        return sections_of(folder.prose.read_text(encoding="utf-8-sig")) if folder.prose.is_file() else []
    except UnicodeDecodeError as error:
        raise not_utf8(error, folder.relative(folder.prose)) from None


def sections_of(prose: str) -> list[Section]:
    """A lone heading of the first level is the title, and no section."""
    from markdown_it import MarkdownIt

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
