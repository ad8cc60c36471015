"""A task's files at its base commit, in a folder of their own. No history and no hidden test is in it."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from exante import ExanteError
from instruments.editing.tasks import LITTER, Task

_AS_THEY_ARE = "* -text -filter -ident -working-tree-encoding diff\n"


class Worktree:
    def __init__(self, task: Task, folder: Path) -> None:
        self.task, self.root, self._git_folder = task, folder / "tree", folder / "git"
        self._environment = {"PATH": os.environ["PATH"], "LC_ALL": "C", "GIT_CONFIG_NOSYSTEM": "1"}
        self.root.mkdir()
        self._must("init", "--quiet", "--template=", "--object-format=sha256" if len(task.commit or "") == 64 else "-q")
        (self._git_folder / "info").mkdir()
        (self._git_folder / "info" / "attributes").write_text(_AS_THEY_ARE)
        if task.commit:
            self._check_out(task.commit)
        else:
            shutil.copytree(task.source, self.root, True, shutil.ignore_patterns(*LITTER), dirs_exist_ok=True)
        for link in [path for path in self.root.rglob("*") if path.is_symlink()]:
            if link.readlink().is_absolute() or not Path(os.path.realpath(link)).is_relative_to(self.root):
                link.unlink()
        self._must("add", "--all", "--force")
        tracked = os.fsdecode(self._must("ls-files", "-z")).split("\0")
        self.files = {name for name in tracked if not (file := self.root / name).is_symlink() and file.is_file()}
        """The only paths that a tool accepts. So none leads out, or through a link."""

    def _check_out(self, commit: str) -> None:
        source = self.task.source / ".git" if (self.task.source / ".git").exists() else self.task.source
        objects = self._git(f"--git-dir={source}", "rev-parse", "--path-format=absolute", "--git-path", "objects")
        self._environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f'"{os.fsdecode(objects.stdout).strip()}"'
        if objects.returncode or self._git("read-tree", commit).returncode:
            raise ExanteError(
                f"The source of {self.task.name} is no git repository with the commit {commit}. Clone it."
            )
        self._must("checkout-index", "--all")

    def _git(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        command = ["git", f"--git-dir={self._git_folder}", f"--work-tree={self.root}", *arguments]
        return subprocess.run(command, input=given, cwd=self.root, env=self._environment, capture_output=True)

    def _must(self, *arguments: str) -> bytes:
        if (done := self._git(*arguments)).returncode:
            raise ExanteError(f"git {arguments[0]} failed for {self.task.name}: {done.stderr.decode(errors='replace')}")
        return done.stdout

    def read(self, path: str) -> str:
        return (self.root / path).read_bytes().decode()

    def write(self, path: str, text: str) -> None:
        (self.root / path).write_bytes(text.encode())

    def apply(self, patch: bytes) -> str | None:
        """Apply all of it, or else none and say why. A hunk may be at another line, but its context must be exact."""
        done = self._git("apply", "--whitespace=nowarn", given=patch)
        if done.returncode < 0:
            raise ExanteError(f"git was killed while it worked on {self.task.name}.")
        return done.stderr.decode(errors="replace").strip() if done.returncode else None

    def paths_in(self, patch: bytes) -> set[str]:
        """On either side of it. None if it is no patch."""
        listings = (self._git("apply", "--numstat", "-z", *side, given=patch).stdout for side in ([], ["--reverse"]))
        return {os.fsdecode(entry).split("\t", 2)[-1] for listed in listings for entry in listed.split(b"\0") if entry}

    def diff(self) -> bytes:
        return self._must("diff", "--no-renames")


@contextmanager
def checked_out(task: Task) -> Iterator[Worktree]:
    with TemporaryDirectory(prefix="exante-") as folder:
        yield Worktree(task, Path(folder).resolve())
