"""What git remembers of freezes and sightings. Only content is compared, so a squash or rebase is no matter."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from exante.digests import content_digest
from exante.errors import FreezeError
from exante.freeze.git import KEPT, Repository, Version
from exante.freeze.revisions import Freeze, digest_of, parse_freeze
from exante.freeze.sightings import Sighting, parse_sighting
from exante.plan.paths import as_glob, names

_PATTERNS = ("**/specs/*/freeze.json", "**/fixtures/*/seen/*.json")


class Item(NamedTuple):
    """A revision or a sighting: something that must never be lost."""

    study: str
    path: str
    """In the workspace."""
    after: str | None
    """For an amendment, the seal of the revision before. Items with the same path and `after` are rivals."""
    seal: str
    name: str


def items_in(study: str, path: str, content: bytes) -> list[Item]:
    """What a version of a file holds. One that is broken holds nothing."""
    with suppress(FreezeError):
        if path.endswith("/freeze.json"):
            freeze: Freeze = parse_freeze(content, path)
            revisions = freeze.revisions if freeze.study == study else []
            return [Item(study, path, r.after, r.seal, f"revision {r.number}") for r in revisions]
        sighting = parse_sighting(content, path)
        return [Item(study, path, None, digest_of(sighting.model_dump()), f"the sighting of {sighting.path}")]
    return []


def _ours(repository: Repository, versions: Iterable[Version]) -> Iterator[tuple[Version, str, str]]:
    """The versions that belong to this workspace, each with its study and its path here."""
    top = repository.root.joinpath(*[".."] * repository.prefix.count("/"))
    for version in versions:
        if match := KEPT.fullmatch(version.path):
            study = match["a"] or match["b"]
            # A workspace that was moved within its repository takes its past with it.
            is_here = any(repository.root.glob(f"features/{study}*")) or (repository.root / "specs" / study).is_dir()
            if match["prefix"] == repository.prefix or (is_here and not (top / match["prefix"] / "features").is_dir()):
                yield version, study, match["path"]


def committed(repository: Repository) -> dict[Item, list[Version]]:
    """Everything in the history of HEAD, oldest first, with the versions that hold it."""
    found = defaultdict(list)
    versions = repository.versions("HEAD", _PATTERNS) if repository.commit("HEAD") else []
    for version, study, path in _ours(repository, versions):
        for item in items_in(study, path, version.content):
            found[item].append(version)
    return found


def in_commit(repository: Repository, commit: str) -> dict[Item, Version]:
    versions = _ours(repository, repository.tree(commit))
    return {item: version for version, study, path in versions for item in items_in(study, path, version.content)}


def lost(repository: Repository, history: dict[Item, list[Version]], present: Collection[Item]) -> Iterator[Item]:
    """What was committed and is no longer there. Of rivals the first counts, so restoring it mends a forgery."""
    rivals = defaultdict(list)
    for item in history:
        rivals[item.path, item.after].append(item)
    seals = {None, *(item.seal for item in present)}
    for (_, after), (first, *later) in rivals.items():
        if first in present or after not in seals:
            continue
        # Two branches may each amend, or sight the same data, and a merge can keep only one of the two.
        kept = [item for item in later if item in present and (after or "/seen/" in item.path)]
        earlier = [version.commit for version in history[first]]
        if not any(not any(repository.is_ancestor(c, history[item][0].commit) for c in earlier) for item in kept):
            yield first


def committed_sightings(repository: Repository, study: str) -> list[Sighting]:
    """On any branch, whether or not they are still there."""
    found = []
    for version, owner, path in _ours(repository, repository.versions("--all", _PATTERNS[1:])):
        with suppress(FreezeError):
            found += [parse_sighting(version.content, path)] if owner == study else []
    return found


def committed_data(repository: Repository, paths: Collection[str]) -> list[tuple[str, str]]:
    """Each digest that a path has had on any branch."""
    inside = [path for path in paths if ".." not in path.split("/")]
    patterns = [repository.prefix + as_glob(path) for path in inside]
    versions = repository.versions("--all", patterns) if patterns else []
    files = {(v.path.removeprefix(repository.prefix), content_digest(v.content)) for v in versions}
    return [(path, digest) for file, digest in files for path in inside if names(path, file)]
