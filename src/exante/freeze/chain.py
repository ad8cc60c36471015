"""A ledger's lines. Each starts with the SHA-256 of the hash before it and the rest of the line."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256

from exante.errors import FreezeError, Place
from exante.freeze.revisions import Mark

_OPEN, _CLOSE = b'{"hash":"', b'",'
_REST = len(_OPEN) + 64 + len(_CLOSE)
KIND = _REST + len(b'"kind":"')
"""Where a line has its kind, so that it can be told without parsing."""


@dataclass
class Chain:
    """The end of the entries that have been read or written."""

    path: str
    marks: dict[int, tuple[str, str]] = field(default_factory=dict)
    """By entry, the hash that it is known to have had, and what says so."""
    remedy: str = "Only exante writes a ledger. Restore it from git, or from a backup."
    entries: int = 0
    hash: bytes = b""
    size: int = 0
    """In bytes."""
    torn: int = 0
    """The bytes after that, of a line whose writing was cut short."""

    @property
    def mark(self) -> Mark:
        return Mark(entries=self.entries, hash=self.hash.decode())

    def follow(self, lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
        """Check the next lines, and give each entry with its offset."""
        self.torn = 0
        for line in lines:
            digest = sha256(self.hash + line[_REST:].rstrip()).hexdigest().encode()
            if line[:_REST] != _OPEN + digest + _CLOSE:
                if not line.endswith(b"\n"):
                    self.torn = len(line)
                elif line.isspace():
                    self.size += len(line)
                else:
                    raise self._broken_at(line)
                continue
            offset, self.size, self.hash = self.size, self.size + len(line), digest
            self.entries += 1
            if self.entries in self.marks and (known := self.marks[self.entries])[0] != digest.decode():
                raise FreezeError(
                    f"{self.path} was rewritten: entry {self.entries:,} is not as {known[1]}. {self.remedy}"
                )
            yield offset, line

    def require_marks(self) -> None:
        """Raise if it ends too soon."""
        if (last := max(self.marks, default=0)) > self.entries:
            raise FreezeError(
                f"{self.path} has lost its tail: it ends at entry {self.entries:,}, and {self.marks[last][1]} up to "
                f"{last:,}. {self.remedy}"
            )

    def next_line(self, body: bytes) -> bytes:
        """The line for a JSON object. It is not part of the chain until it is followed."""
        return _OPEN + sha256(self.hash + body[1:]).hexdigest().encode() + _CLOSE + body[1:] + b"\n"

    def _broken_at(self, line: bytes) -> FreezeError:
        number, cause = self.entries + 1, "This entry was edited: it does not match its hash."
        with suppress(ValueError, KeyError, TypeError):
            if (written := int(json.loads(line)["n"])) != number:
                cause = f"Entry {number:,} is missing or out of place: this is entry {written:,}."
        return FreezeError(f"{cause} {self.remedy}", Place(self.path, number))
