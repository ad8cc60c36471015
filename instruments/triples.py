"""Sort the files of a paired comparison into triples: <work>/<translator>/<rep>/<arm>.txt, each with its .json."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple


class File(NamedTuple):
    """One file of the folder, as exante has read it."""

    name: str
    text: str | None
    bytes: int | None
    fault: str | None
    """Why it has no text."""


class Translation(NamedTuple):
    """One arm of one triple. It is listed whether or not its file is there."""

    file: str
    triple: str
    cell: str
    arm: str
    text: str | None
    bytes: int | None
    finish_reason: str | None
    fault: str | None
    """Why it has no text, or no finish reason."""


class Fault(NamedTuple):
    file: str
    fault: str


class MalformedError(ValueError):
    """What is wrong with a file, in words that follow its name."""


def by_name(files: Iterable[File]) -> dict[str, File]:
    """Names are matched in any letter case."""
    return {file.name.casefold(): file for file in files}


def parse_json(file: File | None) -> Any:
    """Keys come in lower case. Left alone, `json` would keep the last of two values for one key."""
    if file is None or file.text is None:
        raise MalformedError((file and file.fault) or "is not there")

    def record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        keys = [key.strip().casefold() for key, _ in pairs]
        if twice := [key for key, times in Counter(keys).items() if times > 1]:
            raise MalformedError(f'has the key "{twice[0]}" twice')
        return {key: value for key, (_, value) in zip(keys, pairs, strict=True)}

    try:
        return json.loads(file.text, object_pairs_hook=record)
    except json.JSONDecodeError as error:
        raise MalformedError(f"is not JSON, at line {error.lineno}") from None


def finish_reason(file: File | None) -> str:
    """From the top of the record or, in a whole reply of an OpenAI-style server, from its one choice."""
    match parse_json(file):
        case {"finish_reason": str(reason)} | {"choices": [{"finish_reason": str(reason)}]} if reason.strip():
            return reason.strip()
    raise MalformedError("has no finish_reason")


def translations(
    files: Mapping[str, File],
    works: Sequence[str],
    translators: Sequence[str],
    reps: Sequence[str],
    arms: Sequence[str],
) -> list[Translation]:
    """Every translation that the design calls for."""
    found = []
    for work, translator, rep, arm in product(works, translators, reps, arms):
        cell, triple = f"{work}/{translator}", f"{work}/{translator}/{rep}"
        name = f"{triple}/{arm}.txt"
        file = files.get(name.casefold(), File(name, None, None, "is not there"))
        try:
            reason, fault = finish_reason(files.get(f"{triple}/{arm}.json".casefold())), file.fault
        except MalformedError as error:
            reason, fault = None, file.fault or f"{arm}.json {error}"
        found.append(Translation(name, triple, cell, arm, file.text, file.bytes, reason, fault))
    return found


def is_aside(name: str) -> bool:
    """Whether a file lies at the top of the folder and is no text, as an earlier analysis does."""
    return "/" not in name and not name.casefold().endswith(".txt")


def strays(names: Sequence[str], expected: Iterable[Translation]) -> list[Fault]:
    """The files that have no place in the design, or that share one."""
    places = {(text.file.removesuffix("txt") + suffix).casefold() for text in expected for suffix in ("txt", "json")}
    spellings = Counter(name.casefold() for name in names)
    found = [
        Fault(name, "differs from another only in letter case") for name in names if spellings[name.casefold()] > 1
    ]
    return found + [
        Fault(name, "is not <work>/<translator>/<rep>/<arm>.txt or .json for this design")
        for name in names
        if not (name.casefold() in places or name.casefold().startswith("jury/") or is_aside(name))
    ]
