"""fixtures/<study>/seen/: data that came after the freeze, pinned when a hypothesis was first computed from it."""

import json
from typing import Literal

from pydantic import ValidationError

from exante.errors import FreezeError
from exante.freeze.revisions import Freeze, Listing, Revision, Stored, digest_of
from exante.plan.workspace import StudyFolder
from exante.writing import write_whole


class Sighting(Stored):
    """It holds no time and no name, so two people who see the same data write the same file, and git merges them."""

    format: Literal[1] = 1
    path: str
    """As the plan names it."""
    files: Listing
    revision: int
    """The latest revision at the time."""
    seal: str
    """That revision's."""


def parse_sighting(content: bytes, path: str) -> Sighting:
    try:
        return Sighting.model_validate_json(content)
    except ValidationError:
        raise FreezeError(f"{path} is not a sighting that can be read. Restore it from git.") from None


def read_sightings(folder: StudyFolder, freeze: Freeze | None = None) -> list[Sighting]:
    found = [parse_sighting(file.read_bytes(), folder.relative(file)) for file in sorted(folder.seen.glob("*.json"))]
    return placed_in(freeze, found) if freeze else found


def placed_in(freeze: Freeze, sightings: list[Sighting]) -> list[Sighting]:
    """One that was made under a revision that a merge dropped counts as older than any amendment that was kept."""
    seals = {revision.seal for revision in freeze.revisions}
    return [s if s.seal in seals else s.model_copy(update={"revision": min(s.revision - 1, 1)}) for s in sightings]


def write_sighting(folder: StudyFolder, sighting: Sighting) -> None:
    digest = sighting.files.get(sighting.path) or digest_of(sighting.files)
    file = folder.seen / f"{digest}.json"
    if file.exists() and parse_sighting(file.read_bytes(), folder.relative(file)) != sighting:
        file = folder.seen / f"{digest}-{digest_of(sighting.model_dump())[:8]}.json"
    write_whole(file, (json.dumps(sighting.model_dump(), indent=2) + "\n").encode())


def expected_data(freeze: Freeze, sightings: list[Sighting], path: str) -> list[Listing]:
    """What a path must hold: nothing yet, one listing, or several if it has been seen to change."""
    revision = next(revision for revision in reversed(freeze.revisions) if path in revision.data)
    found = [revision.data[path]] if revision.data[path] else []
    for sighting in sightings:
        if sighting.path == path and sighting.files not in found and not _accounts_for(revision, sighting):
            found.append(sighting.files)
    return found


def _accounts_for(revision: Revision, sighting: Sighting) -> bool:
    """Whether the revision was made in the knowledge of the sighting, and so takes its place."""
    known = set(sighting.files.values()) <= set(revision.seen.get(sighting.path, ()))
    return known and sighting.revision < revision.number
