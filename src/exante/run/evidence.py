"""The data files that a plan names: whether they are there, whether they are the pinned ones, and their rows."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from exante.digests import content_digest, exact_digest, is_pinned
from exante.errors import DataError, DigestError, EvidenceMissingError
from exante.plan.outline import DataFile
from exante.tables.reading import Layout, Reading, read_table


@dataclass
class Evidence:
    root: Path
    files: dict[str, DataFile]
    has_read: bool = False

    def read(self, name: str, path: str, layout: Layout) -> Reading:
        self.require(path)
        reading = read_table(name, self.root, path, layout)
        self.has_read = True
        return reading

    def require(self, path: str) -> None:
        """Raise unless the file is there, and is the one that the plan pins."""
        file, declared = self.root / path, self.files[path]
        if file.is_dir():
            raise DataError(f"{path} is a folder. Name a file in it.")
        if not file.is_file():
            raise EvidenceMissingError(f"{path} is not there. {self._how_to_get(declared)}")
        if declared.sha256 and not is_pinned(file, declared.sha256):
            raise DigestError(
                f"{path} has SHA-256 {exact_digest(file)}, and the plan pins {declared.sha256}. "
                "Move it away, and run: exante fetch"
            )

    def _how_to_get(self, file: DataFile) -> str:
        if file.sha256:
            return "Get it with: exante fetch" + ("" if file.url else " --from FOLDER")
        path = self.root / file.path
        neighbours = [other.name for other in path.parent.glob("*")]
        similar = get_close_matches(path.name, neighbours, n=1, cutoff=0.8)
        return "Put the file there" + (f', or did you mean "{similar[0]}"?' if similar else ".")

    @cached_property
    def digests(self) -> dict[str, str | None]:
        paths = {path: self.root / path for path in sorted(self.files)}
        return {path: content_digest(file.read_bytes()) if file.is_file() else None for path, file in paths.items()}
