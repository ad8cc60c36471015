"""What counts as a raw unified diff. git alone would pass over prose and code fences around one."""

import re
from collections import deque

_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_PREAMBLE = re.compile(r"diff --git a/.+ b/.+|index \w+\.\.\w+( \d+)?")


class DiffError(Exception):
    """It is no such diff, or it does more than change files."""


def sections(text: str) -> list[tuple[str, str]]:
    """Each file's path, and its part of the diff with plain headers. A last newline may be missing."""
    lines = deque(text.removesuffix("\n").split("\n"))
    found: list[tuple[str, str]] = []
    while any(lines) or not found:
        while lines and _PREAMBLE.fullmatch(lines[0]):
            lines.popleft()
        path = _path(lines, "--- a/")
        if _path(lines, "+++ b/") != path:
            raise DiffError("the a/ and b/ paths differ, and no file can be renamed")
        body = _hunk(lines)
        while lines and lines[0].startswith("@@"):
            body += _hunk(lines)
        headers = [f"diff --git a/{path} b/{path}", f"--- a/{path}", f"+++ b/{path}"]
        found.append((path, "\n".join([*headers, *body, ""])))
    return found


def _path(lines: deque[str], start: str) -> str:
    if not lines or not lines[0].startswith(start):
        raise DiffError(f'expected a line that starts "{start}", and found {_next(lines)}')
    return lines.popleft().removeprefix(start).partition("\t")[0]


def _hunk(lines: deque[str]) -> list[str]:
    if not (header := _HUNK.match(lines[0]) if lines else None):
        raise DiffError(f'expected a hunk header such as "@@ -1,3 +1,4 @@", and found {_next(lines)}')
    (old, new), taken = (int(count or 1) for count in header.groups()), [lines.popleft()]
    while old or new or (lines and lines[0].startswith("\\")):
        mark = (lines[0][:1] or " ") if lines else "?"
        old, new = old - (mark in " -"), new - (mark in " +")
        if mark not in " -+\\" or min(old, new) < 0:
            raise DiffError(f'the lines of "{header[0]}" do not add up to its counts')
        taken.append(lines.popleft())
    return taken


def _next(lines: deque[str]) -> str:
    return f'"{lines[0][:80]}"' if lines else "the end"
