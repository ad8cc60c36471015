"""The tools that a model is given, and the executor that accepts or refuses each call."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from instruments.editing.diffs import DiffError, sections
from instruments.editing.sandbox import Run
from instruments.editing.worktree import Worktree

_PASSING = re.compile(r"\b\d+\.\d+s\b( \(\d+:\d\d:\d\d\))?|\b0x[0-9a-f]{9,16}\b")
"""Timings and addresses in memory."""


class Arguments(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class ReadFile(Arguments):
    """Read a file of the repository, or part of a long one. Lines count from 1."""

    path: str
    start_line: int | None = None
    end_line: int | None = None


class RunTests(Arguments):
    """Run one of the allowed test commands, written exactly as it is listed."""

    command: str


class Finish(Arguments):
    """End the task, once the edits are made."""

    model_config = ConfigDict(extra="ignore")


class ApplyPatch(Arguments):
    """Edit existing files by a raw unified diff, with --- a/PATH and +++ b/PATH lines and numbered @@ hunks."""

    patch: str


class ReplaceText(Arguments):
    """Edit an existing file by replacing old_text, which must occur in it exactly once, with new_text."""

    path: str
    old_text: str
    new_text: str


class WriteFile(Arguments):
    """Edit an existing file by replacing the whole of it with content."""

    path: str
    content: str


SHARED: dict[str, type[Arguments]] = {"read_file": ReadFile, "run_tests": RunTests, "finish": Finish}
EDITS: dict[str, type[Arguments]] = {"apply_patch": ApplyPatch, "replace_text": ReplaceText, "write_file": WriteFile}


class Refusal(Exception):
    """`kind` is the protocol error that is counted. Nothing has changed."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


@dataclass(frozen=True)
class Bounds:
    test_runs: int
    lines: int
    characters: int
    """Of one observation."""


@dataclass
class Executor:
    tree: Worktree
    edit_tool: str
    bounds: Bounds
    run: Callable[[str], Run]
    has_finished: bool = False
    edit_attempts: int = 0
    accepted_edits: int = 0
    test_runs: int = 0
    errors: list[str] = field(default_factory=list)
    _read: set[str] = field(default_factory=set)

    @property
    def _tools(self) -> dict[str, type[Arguments]]:
        return SHARED | {self.edit_tool: EDITS[self.edit_tool]}

    def described(self) -> list[dict[str, Any]]:
        schemas = {name: tool.model_json_schema() for name, tool in self._tools.items()}
        return [
            {"type": "function", "function": {"name": name, "description": s.pop("description"), "parameters": s}}
            for name, s in schemas.items()
        ]

    def use(self, name: str, arguments: str) -> str:
        """The observation, for an error too."""
        self.edit_attempts += name == self.edit_tool
        try:
            observation: str = getattr(self, f"_{self._known(name)}")(**self._parsed(name, arguments))
        except Refusal as refusal:
            self.errors.append(refusal.kind)
            return f"Error ({refusal.kind}): {refusal}"[: self.bounds.characters]
        self.accepted_edits += name == self.edit_tool
        return observation

    def _known(self, name: str) -> str:
        if name not in self._tools:
            raise Refusal("unknown tool", f"the tools are {', '.join(self._tools)}.")
        return name

    def _parsed(self, name: str, arguments: str) -> dict[str, Any]:
        try:
            return self._tools[name].model_validate_json(arguments or "{}").model_dump()
        except ValidationError as error:
            faults = (" ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors())
            raise Refusal("malformed call", "; ".join(faults)) from None

    def _file(self, path: str) -> str:
        if (name := posixpath.normpath(path)) not in self.tree.files:
            raise Refusal("invalid path", "the repository has no such file, and none can be created.")
        return name

    def _editable(self, path: str) -> str:
        if self.tree.task.is_test(name := self._file(path)):
            raise Refusal("edit of a test", f"{name} is a test, and cannot be edited.")
        if name not in self._read:
            raise Refusal("edit before reading", f"read {name} before you edit it.")
        return name

    def _read_file(self, path: str, start_line: int | None, end_line: int | None) -> str:
        try:
            lines = re.findall(r".*\n|.+", self.tree.read(name := self._file(path)))
        except UnicodeDecodeError:
            raise Refusal("invalid path", "that file is not UTF-8 text.") from None
        first = 1 if start_line is None else start_line
        if not 1 <= first <= max(len(lines), 1) or (end_line is not None and end_line < first):
            raise Refusal("malformed call", f"{name} has the lines 1 to {len(lines)}.")
        text = "".join(lines[first - 1 : end_line][: self.bounds.lines])
        shown = text[: self.bounds.characters]
        last = first - 1 + len(re.findall(r".*\n|.+", shown))
        self._read.add(name)
        return f"{name}, lines {first} to {last} of {len(lines)}{', the last cut short' * (shown != text)}:\n{shown}"

    def _run_tests(self, command: str) -> str:
        allowed = self.tree.task.public_tests
        if command.strip() not in allowed:
            raise Refusal("command not allowed", "the commands are:\n" + "\n".join(allowed))
        if self.test_runs >= self.bounds.test_runs:
            raise Refusal("out of test runs", f"all {self.bounds.test_runs} have been used.")
        self.test_runs += 1
        run = self.run(command.strip())
        # A resumed cell is given its recorded turns only if it asks in the same words.
        return run._replace(output=_PASSING.sub("...", run.output)).ending(self.bounds.characters)

    def _finish(self) -> str:
        self.has_finished = True
        return "Finished."

    def _apply_patch(self, patch: str) -> str:
        try:
            parts = sections(patch)
        except DiffError as error:
            raise Refusal("malformed diff", f"{error}.") from None
        if indirect := [path for path, _ in parts if self._editable(path) != path]:
            raise Refusal("invalid path", f"write {indirect[0]} as {self._file(indirect[0])}.")
        if cause := self.tree.apply("".join(text for _, text in parts).encode()):
            raise Refusal("diff does not apply", cause)
        return "The edit is made."

    def _replace_text(self, path: str, old_text: str, new_text: str) -> str:
        text = self.tree.read(name := self._editable(path))
        if (start := text.find(old_text)) < 0:
            raise Refusal("text not found", f"old_text is not in {name}.")
        if text.find(old_text, start + 1) >= 0:  # Unlike count(), this sees matches that overlap.
            raise Refusal("ambiguous replacement", f"old_text is in {name} more than once.")
        return self._write_file(name, text.replace(old_text, new_text, 1))

    def _write_file(self, path: str, content: str) -> str:
        self.tree.write(self._editable(path), content)
        return "The edit is made."
