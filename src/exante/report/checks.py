"""What `exante check` prints."""

from collections.abc import Iterator

from exante.freeze.checking import Check


def checked(found: Check) -> Iterator[str]:
    for name, finding in sorted(found.studies.items()):
        yield f"{name}: {'CHANGED' if finding.faults else finding.state}"
        yield from (f"  {line}" for text in (*finding.faults, *finding.remarks) for line in text.split("\n"))
    yield from (f"Cannot tell: {doubt}" for doubt in found.doubts)
    if not found.studies:
        yield "There are no studies here."
