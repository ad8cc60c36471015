"""The witnesses to how far a ledger has come, without which a dropped tail would look like an early end."""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from exante.digests import content_digest
from exante.errors import CannotTellError, FreezeError
from exante.freeze.chain import KIND, Chain
from exante.freeze.git import Repository, Version
from exante.freeze.revisions import Freeze, Mark
from exante.plan.paths import as_glob, is_there
from exante.plan.workspace import StudyFolder

_CALLS = (b"attempt", b"reserve")


class Witness(NamedTuple):
    mark: Mark
    commit: str
    is_ledger: bool
    """Whether the ledger itself was committed, and not only its head."""


def read_head(folder: StudyFolder, file: Path) -> Mark | None:
    """Where the last run left the ledger."""
    try:
        return Mark.model_validate_json(file.read_bytes()) if file.is_file() else None
    except ValidationError:
        raise FreezeError(f"{folder.relative(file)} cannot be read. Restore it from git.") from None


def witnessed(folder: StudyFolder, freeze: Freeze | None, committed: Iterable[Witness] = ()) -> Chain:
    """An empty chain that knows what the ledger must hold."""
    chain = Chain(folder.relative(folder.ledger))
    if folder.rescued.is_file():
        chain.remedy = f"A run saved it as {folder.rescued.name}. Put that in its place."
    if head := read_head(folder, folder.head):
        chain.marks[head.entries] = head.hash, f"{folder.head.name} has it"
    for revision in freeze.revisions if freeze else ():
        if revision.ledger:
            chain.marks[revision.ledger.entries] = revision.ledger.hash, f"revision {revision.number} has it"
    for mark, commit, _ in committed:
        chain.marks[mark.entries] = mark.hash, f"commit {commit[:12]} has it"
    return chain


def witnessed_anywhere(folder: StudyFolder, freeze: Freeze | None) -> Chain:
    """Before a unit is asked, no branch, stash or earlier run in this folder may know of more entries."""
    chain = witnessed(folder, freeze, [*in_git(folder, "--all"), *in_git(folder)])
    if head := read_head(folder, folder.own_head):
        chain.marks.setdefault(head.entries, (head.hash, f"{folder.relative(folder.own_head)} has it"))
    return chain


def read_entries(folder: StudyFolder, chain: Chain) -> Iterator[tuple[int, bytes]]:
    """The entries after those that the chain has, checked against each other and against the witnesses."""
    with folder.ledger.open("rb", buffering=1 << 20) as file:
        file.seek(chain.size)
        yield from chain.follow(file)
    # The head names a run's closing entry, which holds no response. A power cut can tear that one too.
    if chain.torn and chain.marks.get(chain.entries + 1, ("", ""))[1].endswith(f"{folder.head.name} has it"):
        del chain.marks[chain.entries + 1]
    chain.require_marks()


def check_ledger(folder: StudyFolder, chain: Chain) -> bool:
    """Raise unless the ledger is whole. Says whether it holds any call."""
    if is_there(folder.ledger):
        return sum(line.startswith(_CALLS, KIND) for _, line in read_entries(folder, chain)) > 0
    return False


def _versions(folder: StudyFolder, repository: Repository, start: str, file: Path) -> list[Version]:
    return repository.versions(start, [as_glob(repository.prefix + folder.relative(file))])


def committed(folder: StudyFolder, repository: Repository, start: str = "HEAD") -> list[Witness]:
    """A version that does not extend the ones before it is passed over, so that restoring them mends a forgery."""
    found: list[Witness] = []
    for version in _versions(folder, repository, start, folder.ledger):
        chain = Chain(version.path, {mark.entries: (mark.hash, "") for mark, _, _ in found})
        with suppress(FreezeError):
            if sum(1 for _ in chain.follow(io.BytesIO(version.content))):
                chain.require_marks()
                found = [Witness(chain.mark, version.commit, True)]
    # The ledger may be kept out of git, or in Git LFS.
    for version in [] if found else reversed(_versions(folder, repository, start, folder.head)):
        with suppress(ValidationError):
            found.append(Witness(Mark.model_validate_json(version.content), version.commit, False))
    return found


def in_git(folder: StudyFolder, start: str = "HEAD") -> list[Witness]:
    """None where there is no history to ask."""
    with suppress(CannotTellError):
        repository = Repository.around(folder.root)
        return committed(folder, repository, start) if repository and repository.commit("HEAD") else []
    return []


def calls_seen(folder: StudyFolder, freeze: Freeze | None, repository: Repository | None) -> list[str]:
    """A hash for each ledger with calls that is here, is on any branch, or that a head or a report tells of."""
    chain = witnessed(folder, freeze)
    has_calls = check_ledger(folder, chain)
    found = [chain.hash.decode()] if has_calls else []
    if not is_there(folder.ledger):
        found += [known for known, _ in chain.marks.values()]
    for version in _versions(folder, repository, "--all", folder.ledger) if repository else ():
        calls = (line for line in version.content.splitlines() if line.startswith(_CALLS, KIND))
        found += [content_digest(line) for line in islice(calls, 1)]
    for file in folder.reports.glob("verdicts*.json"):
        with suppress(ValueError, KeyError, TypeError):
            told = json.loads(file.read_bytes())["collection"]
            found += [told["hash"]] if told["counters"]["calls"] or told["pilot_calls"] else []
    return found
