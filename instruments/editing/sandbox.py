"""Run model-written code: on a throw-away copy, with no keys, within a time limit, and isolated."""

import os
import select
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from exante import ExanteError

ISOLATION, WRAPPER, PATHS = "EXANTE_TEST_ISOLATION", "EXANTE_TEST_WRAPPER", "EXANTE_TEST_PATHS"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/hosts")
_MOST_BYTES = 32 << 20


class Run(NamedTuple):
    status: int | None
    """None if it ran out of time."""
    output: str
    """The end of it, if it is long."""
    report: bytes
    """What it wrote to {report}."""

    def ending(self, characters: int) -> str:
        status = "It ran out of time." if self.status is None else f"Exit status {self.status}."
        return f"{status}\n{self.output[-characters:]}"


class Sandbox(NamedTuple):
    isolation: str
    """One of bubblewrap, wrapper and none."""
    wrapper: str
    visible: tuple[Path, ...]
    hidden: tuple[Path, ...]

    @property
    def isolates(self) -> bool:
        return self.isolation != "none"

    def run(self, tree: Path, command: str, environment: Mapping[str, str], seconds: float) -> Run:
        with TemporaryDirectory(prefix="exante-", ignore_cleanup_errors=True) as made:
            folder = Path(made).resolve()
            copy, home, report = folder / "tree", folder / "home", folder / "report"
            shutil.copytree(tree, copy, symlinks=True)
            home.mkdir()
            search = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
            settings = {"PATH": search, "HOME": str(home), "TMPDIR": str(home), "LANG": "C.UTF-8"}
            # A task's pytest is this one, whose plugin may be installed from a folder that is hidden.
            settings |= {"PYTEST_ADDOPTS": "-p no:exante", **environment}
            words = [word.replace("{report}", str(report)) for word in shlex.split(command)]
            self._require(words[0], settings["PATH"])
            status, output = _execute([*self._prefix(folder), *words], copy, settings, seconds)
            written = b""
            if report.is_file() and not report.is_symlink():
                with report.open("rb") as file:
                    written = file.read(_MOST_BYTES)
        # The output goes into the ledger, which is published.
        text = output.decode(errors="replace").replace(str(copy), ".").replace(str(folder), "..")
        return Run(status, text.replace(f"{sys.prefix}/", ".../").replace(f"{sys.base_prefix}/", ".../"), written)

    def _require(self, program: str, search: str) -> None:
        """A tool that is not there must never read as a test that fails."""
        if self.isolation == "wrapper" or "/" in program:
            return
        if not (found := shutil.which(program, path=search)):
            raise ExanteError(f'A task runs "{program}", which is not on the PATH. Install it.')
        is_visible = all(any(map(path.is_relative_to, self.visible)) for path in (Path(found), Path(found).resolve()))
        if self.isolation == "bubblewrap" and not is_visible:
            raise ExanteError(f'The sandbox cannot see "{program}". Add the folder that it is installed in to {PATHS}.')

    def _prefix(self, folder: Path) -> list[str]:
        if self.isolation != "bubblewrap":
            return [word.replace("{folder}", str(folder)) for word in shlex.split(self.wrapper)]
        words = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        covered = [path for path in self.hidden if path.is_dir() and any(map(path.is_relative_to, self.visible))]
        # Outer folders first, so that a virtual environment inside a covered workspace is seen again.
        for path in sorted([*self.visible, *covered], key=lambda path: len(path.parts)):
            words += ["--tmpfs", str(path)] if path in covered else ["--ro-bind-try", str(path), str(path)]
        return [*words, "--bind", str(folder), str(folder), "--chdir", str(folder / "tree"), "--"]


def sandbox(hidden: Sequence[Path]) -> Sandbox:
    """As the environment asks. Bubblewrap hides those folders even where they are inside one that it shows."""
    isolation, wrapper = os.environ.get(ISOLATION, "").strip().lower(), os.environ.get(WRAPPER, "").strip()
    if isolation not in ("", "none") or (isolation and wrapper):
        raise ExanteError(f'{ISOLATION} can only be "none", and not beside {WRAPPER}. Unset one.')
    extra = filter(None, os.environ.get(PATHS, "").split(os.pathsep))
    named = [Path(path).absolute() for path in (*_SYSTEM, sys.prefix, sys.base_prefix, *extra)]
    visible = tuple(dict.fromkeys([*named, *(path.resolve() for path in named)]))
    # A folder can also be seen by way of a link to one above it.
    aliases = (v / h.relative_to(v.resolve()) for v in named for h in hidden if h.is_relative_to(v.resolve()))
    chosen = Sandbox(isolation or ("wrapper" if wrapper else "bubblewrap"), wrapper, visible, (*hidden, *aliases))
    _try_out(chosen, os.environ["PATH"])
    return chosen


@cache
def _try_out(chosen: Sandbox, search: str) -> None:
    with TemporaryDirectory() as empty:
        try:
            run = chosen.run(Path(empty), "true", {}, 120)
        except (OSError, ValueError) as error:
            run = Run(1, getattr(error, "strerror", None) or str(error), b"")
    if run.status != 0:
        raise ExanteError(
            f"Tests run model-written code, and the {chosen.isolation} does not start ({run.output.strip()[-200:]}). "
            f"Install bubblewrap, or name a wrapper in {WRAPPER}, or take the risk with {ISOLATION}=none."
        )


def _execute(command: list[str], folder: Path, settings: dict[str, str], seconds: float) -> tuple[int | None, bytes]:
    deadline, output = time.monotonic() + seconds, bytearray()
    streams = subprocess.DEVNULL, subprocess.PIPE, subprocess.STDOUT
    with subprocess.Popen(command, 0, None, *streams, cwd=folder, env=settings, start_new_session=True) as process:
        assert process.stdout
        try:
            while (left := deadline - time.monotonic()) > 0:
                # A child may hold the pipe open, so its end is not the command's.
                has_ended = process.poll() is not None
                is_ready = select.select([process.stdout], [], [], 0 if has_ended else min(left, 0.05))[0]
                output += (chunk := process.stdout.read(1 << 16) if is_ready else b"")
                del output[:-_MOST_BYTES]
                if has_ended and not chunk:
                    break
                if is_ready and not chunk:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(left)
            return process.poll(), bytes(output)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
