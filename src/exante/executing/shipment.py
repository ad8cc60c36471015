"""What a cluster's workers get of a study: its files, and the recipe that makes the work from them."""

import io
import os
import tarfile
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Worker, WorkerPlugin

from exante.errors import ExanteError
from exante.executing.executor import Job, Work
from exante.limits import SHIPPED_BYTES, refuse_past
from exante.plan.workspace import StudyFolder
from exante.versions import versions

_ROOT = "workspace"
_LOADING = threading.Lock()
"""Loading a study changes `sys.modules`, which a worker's threads share."""


class Shipment(WorkerPlugin):
    """Dask hands it to each worker, those that join later too."""

    def __init__(self, job: Job) -> None:
        self.study, self.recipe, self.versions = job.folder.name, job.recipe, _versions()
        self.archive = _pack(job.folder.root, sorted(set(job.paths())))
        self._scratch: TemporaryDirectory[str] | None = None
        self._work: Work | None = None

    def teardown(self, worker: Worker) -> None:
        if self._scratch:
            self._scratch.cleanup()

    def work(self) -> Work:
        with _LOADING:
            self._work = self._work or self._unpacked()
            return self._work

    def _unpacked(self) -> Work:
        for name, version in _versions().items():
            if version != self.versions[name]:
                raise ExanteError(
                    f"A worker has {name} {version}, and this machine {self.versions[name]}. Install the same on both."
                )
        self._scratch = TemporaryDirectory(prefix="exante-")
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as archive:
            archive.extractall(self._scratch.name, filter="data")
        return self.recipe(StudyFolder(Path(self._scratch.name).resolve() / _ROOT, self.study))


def _versions() -> dict[str, str]:
    return versions() | {"python": versions()["python"].rpartition(".")[0]}


def _pack(root: Path, paths: list[str]) -> bytes:
    names = {path: os.path.normpath(f"{_ROOT}/{path}") for path in paths if (root / path).exists()}
    if outside := [path for path, name in names.items() if name.startswith("..")]:
        raise ExanteError(f"{outside[0]} is too far outside the workspace to be sent to a cluster. Move it in.")
    files = {file for path in names for file in (root / path, *(root / path).rglob("*")) if file.is_file()}
    size = sum(file.stat().st_size for file in files)
    refuse_past(SHIPPED_BYTES, size, "The bytes that each worker needs", "Run it on one machine.")
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz", compresslevel=1) as archive:
        for path, name in names.items():
            archive.add((root / path).resolve(), name, filter=_without_bytecode)
    return stream.getvalue()


def _without_bytecode(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if member.name.endswith("/__pycache__") else member
