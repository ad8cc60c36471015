"""What data had been seen by the time of a revision. That is not the author's to say, so every trace counts."""

import json
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

from exante.errors import CannotTellError, FreezeError
from exante.freeze.contents import files_at, listing
from exante.freeze.git import Repository
from exante.freeze.history import committed_data, committed_sightings
from exante.freeze.ledgers import calls_seen
from exante.freeze.revisions import Freeze, Listing, frozen_in, read_freeze
from exante.freeze.sightings import Sighting, expected_data, placed_in, read_sightings
from exante.plan.paths import names
from exante.plan.workspace import StudyFolder


def seen_so_far(
    folder: StudyFolder, freeze: Freeze | None, paths: Collection[str], repository: Repository | None
) -> dict[str, list[str]]:
    """For each path, the digests that it has had. `paths` are those that the coming revision names."""
    seen: dict[str, set[str]] = defaultdict(set)
    for revision in freeze.revisions if freeze else ():
        for path, digests in revision.seen.items():
            seen[path].update(digests)
    paths = {*paths, *(path for revision in (freeze.revisions if freeze else ()) for path in revision.data)}
    for path in paths:
        seen[path].update(listing(folder.root, files_at(folder.root, path)).values())
    sightings = [*read_sightings(folder), *(committed_sightings(repository, folder.name) if repository else ())]
    for other in frozen_in(folder.root):
        with suppress(FreezeError):
            sightings += [sighting for sighting in read_sightings(other) if sighting.path in paths]
    for sighting in sightings:
        seen[sighting.path].update(sighting.files.values())
    for path, digest in [*_in_reports(folder, paths), *(committed_data(repository, paths) if repository else ())]:
        seen[path].add(digest)
    seen[folder.relative(folder.ledger)].update(calls_seen(folder, freeze, repository))
    return {path: sorted(digests) for path, digests in sorted(seen.items()) if digests}


def seen_elsewhere(folder: StudyFolder) -> list[str]:
    """So that a copy of another study's data is not taken for new."""
    found: set[str] = set()
    for other in (other for other in frozen_in(folder.root) if other != folder):
        with suppress(FreezeError):
            freeze = read_freeze(other)
            found.update(
                *(freeze.latest.seen.values() if freeze else ()), *(s.files.values() for s in read_sightings(other))
            )
    return sorted(found)


def traces(
    folder: StudyFolder, freeze: Freeze, sightings: list[Sighting], present: dict[str, Listing]
) -> list[Sighting]:
    """Sightings of data that is about to be pinned, which were deleted or are on another branch."""
    paths = {path for path, files in present.items() if files and not expected_data(freeze, sightings, path)}
    paths -= freeze.latest.pinned.keys()
    found: list[Sighting] = []
    with suppress(CannotTellError):
        if repository := paths and Repository.around(folder.root):
            found += committed_sightings(repository, folder.name)
    for file in folder.reports.glob("verdicts*.json"):
        with suppress(ValueError, KeyError, TypeError):
            found += map(Sighting.model_validate, json.loads(file.read_bytes())["freeze"]["sightings"])
    return placed_in(freeze, [sighting for sighting in found if sighting.path in paths])


def all_looks(folder: StudyFolder, freeze: Freeze, present: dict[str, Listing]) -> list[Sighting]:
    sightings = read_sightings(folder, freeze)
    return [*sightings, *traces(folder, freeze, sightings, present)]


def _in_reports(folder: StudyFolder, paths: Collection[str]) -> list[tuple[str, str]]:
    """The data of the latest runs, which may have been moved away since."""
    found = []
    for file in folder.reports.glob("verdicts*.json"):
        with suppress(ValueError, KeyError, AttributeError, TypeError):
            record = json.loads(file.read_bytes())
            sighted = (item for sighting in record["freeze"].get("sightings", ()) for item in sighting["files"].items())
            digests = [*record["data_digests"].items(), *sighted]
            found += [(path, digest) for name, digest in digests if digest for path in paths if names(path, name)]
    return found
