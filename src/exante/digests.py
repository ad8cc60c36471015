"""SHA-256 digests of files."""

import hashlib
from pathlib import Path


def exact_digest(path: Path) -> str:
    """The digest that `sha256sum` prints."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_digest(content: bytes) -> str:
    """The digest with CRLF read as LF in text, so that a Windows checkout has the same one."""
    # As in git, a file is binary if it has a NUL near its start.
    if b"\r" in content and b"\0" not in content[:8000]:
        content = content.replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()


def is_pinned(path: Path, sha256: str) -> bool:
    """Whether the file is the one pinned, as published or as git checks it out on Windows."""
    return sha256 == exact_digest(path) or sha256 == content_digest(path.read_bytes())
