"""Tasks, and the manifest that lists a repository's. docs/studies.md describes it for users."""

import hashlib
import re
import shlex
import tomllib
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from exante import ExanteError

MANIFEST = "tasks.toml"
LITTER = ("__pycache__", ".git", ".DS_Store")
_TEXTS = {"issue": "issue.md", "gold": "gold.patch", "hidden": "hidden.patch"}


def _command(text: str) -> str:
    if not shlex.split(text):
        raise ValueError("a command cannot be empty")
    return text


Command = Annotated[str, AfterValidator(_command)]


class Task(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=False)

    name: str
    repository: str
    issue: str
    gold: bytes
    hidden: bytes
    language: str
    source: Path
    commit: Annotated[str, Field(pattern="^([0-9a-f]{40}|[0-9a-f]{64})$")] | None = None
    files: Annotated[list[str], Field(min_length=1)]
    public_tests: list[Command]
    hidden_tests: Command
    report: Literal["junit", "go-json"]
    fail_to_pass: Annotated[list[str], Field(min_length=1)]
    pass_to_pass: list[str]
    environment: dict[str, str] = {}
    test_names: list[str] = ["*_test.go", "test_*.py", "*_test.py", "conftest.py", "test", "tests", "testdata"]

    def is_test(self, path: str) -> bool:
        """By the name of the file, or of any folder that it is in."""
        return any(fnmatchcase(part, name) for part in PurePosixPath(path).parts for name in self.test_names)

    def row(self) -> dict[str, Any]:
        """All that a prompt can show. `task_digest` changes with anything else, so that its cells are run anew."""
        plain = [] if self.commit else sorted(file for file in self.source.rglob("*") if file.is_file())
        parts = [repr(self.model_dump(exclude={"source"})).encode()]
        for file in (file for file in plain if not {*LITTER} & {*file.relative_to(self.source).parts}):
            parts += [file.relative_to(self.source).as_posix().encode(), file.read_bytes()]
        return {
            "task": self.name,
            **self.model_dump(include={"repository", "language", "issue"}),
            "files": "\n".join(self.files),
            "public_tests": "\n".join(self.public_tests) or "(none)",
            "task_digest": hashlib.sha256(b"\0".join(parts)).hexdigest(),
        }


def read_tasks(root: Path, folder: str) -> dict[str, Task]:
    """In order of repository and name."""
    tasks = [task for manifest in sorted((root / folder).glob(f"*/{MANIFEST}")) for task in _listed(root, manifest)]
    if not tasks:
        raise ExanteError(f"{folder} has no tasks. Give each repository a folder there, with a {MANIFEST}.")
    if twice := [name for name, times in Counter(task.name.casefold() for task in tasks).items() if times > 1]:
        raise ExanteError(f'{folder} has two tasks named "{twice[0]}". Rename one.')
    return {task.name: task for task in tasks}


def _listed(root: Path, manifest: Path) -> list[Task]:
    path = manifest.relative_to(root).as_posix()
    try:
        shared = tomllib.loads(text := manifest.read_text("utf-8-sig"))
    except ValueError as error:
        raise ExanteError(f"{path} is no TOML in UTF-8: {error}. Mend it.") from None
    listed = shared.pop("tasks", None)
    if not (isinstance(listed, dict) and listed and all(isinstance(own, dict) for own in listed.values())):
        raise ExanteError(f"{path} lists no task. Start each with a line such as: [tasks.my-task]")
    return [
        _task(root, manifest.parent, name, shared | own, f"{path}:{_line_of(name, text)}")
        for name, own in sorted(listed.items())
    ]


def _line_of(name: str, text: str) -> int:
    found = re.search(rf"tasks\W+{re.escape(name)}\W*\]", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def _task(root: Path, folder: Path, name: str, fields: dict[str, Any], place: str) -> Task:
    texts = {field: folder / name / file for field, file in _TEXTS.items()}
    if absent := [file for file in texts.values() if not (file.is_file() and file.read_bytes().strip())]:
        raise ExanteError(f"{place}: {name} needs {absent[0].relative_to(root)}, which is absent or empty. Write it.")
    given = {field: file.read_bytes() for field, file in texts.items()} | {"name": name, "repository": folder.name}
    try:
        task = Task.model_validate(fields | given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ExanteError(f'{place}: "{fault["loc"][0]}" of {name} is wrong: {fault["msg"]}. Mend it.') from None
    source = (folder / task.source).resolve()
    if not task.commit and not (source.is_dir() and source.is_relative_to(folder.resolve())):
        remedy = 'Give its "commit", or put its files in a folder beside the manifest.'
        raise ExanteError(f"{place}: nothing pins the source of {name}. {remedy}")
    return task.model_copy(update={"source": source, "issue": task.issue.removeprefix("\ufeff")})
