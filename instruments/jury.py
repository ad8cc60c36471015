"""Unblind a jury's recorded choices: blinding-key.json, and jury/<juror>.json."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from instruments.triples import Fault, File, MalformedError, parse_json

KEY = "blinding-key.json"


class Item(NamedTuple):
    """A pair, as it was shown."""

    triple: str
    arm: str
    """The one that is compared with the baseline."""
    side: str
    """Where that arm stood: "a" or "b"."""


class Judgment(NamedTuple):
    juror: str
    item: str
    sense: str
    triple: str
    arm: str
    winner: str
    """One of "treatment", "baseline" and "tie"."""


class Jury(NamedTuple):
    judgments: list[Judgment]
    faults: list[Fault]
    """What could not be read. Any of these makes the judgments unfit for use."""
    gaps: list[Fault]
    """What nobody recorded."""


def read_jury(files: Mapping[str, File], pairs: Collection[tuple[str, str]], baseline: str) -> Jury:
    """`pairs` are the design's, each as a triple and the arm that is compared with its baseline."""
    items, faults = _read_key(files.get(KEY), pairs, baseline)
    if faults:
        return Jury([], faults, [])
    judgments, jurors = [], {}
    for name, file in files.items():
        if named := re.fullmatch(r"jury/([^/]+)\.json", name):
            jurors[named[1]] = file.name
            for entry in _read_juror(file, named[1], items):
                judgments.append(entry) if isinstance(entry, Judgment) else faults.append(entry)
        elif name.startswith("jury/"):
            faults.append(Fault(file.name, "is not jury/<juror>.json"))
    if not (jurors or faults):
        faults.append(Fault("jury/", "has no juror's file"))
    return Jury(judgments, faults, [] if faults else list(_gaps(judgments, items, jurors, pairs)))


def _labels(record: Any, *fields: str) -> list[str]:
    values = [record.get(field) if isinstance(record, dict) else None for field in fields]
    for field, value in zip(fields, values, strict=True):
        if type(value) not in (str, int) or not str(value).strip():
            raise MalformedError(f'has no "{field}"')
    return [str(value).strip().casefold() for value in values]


def _read_key(
    file: File | None, pairs: Collection[tuple[str, str]], baseline: str
) -> tuple[dict[str, Item], list[Fault]]:
    try:
        key = parse_json(file)
    except MalformedError as error:
        return {}, [Fault(KEY, str(error))]
    if not isinstance(key, dict) or not key:
        return {}, [Fault(KEY, "is not an object with an entry for each item")]
    known = {(triple.casefold(), arm.casefold(), baseline.casefold()): (triple, arm) for triple, arm in pairs}
    items, faults = {}, []
    for item, entry in key.items():
        try:
            triple, a, b = _labels(entry, "triple", "a", "b")
            side, pair = ("a", known[triple, a, b]) if (triple, a, b) in known else ("b", known.get((triple, b, a)))
            if pair is None:
                raise MalformedError(f"shows {a} and {b} of {triple}, which is no pair of the design")
            items[item] = Item(*pair, side)
        except MalformedError as error:
            faults.append(Fault(KEY, f'item "{item}" {error}'))
    return items, faults


def _read_juror(file: File, juror: str, items: Mapping[str, Item]) -> Iterator[Judgment | Fault]:
    try:
        records = parse_json(file)
        if not isinstance(records, list) or not records:
            raise MalformedError("is not an array of judgments")
    except MalformedError as error:
        yield Fault(file.name, str(error))
        return
    judged = set()
    for number, record in enumerate(records, 1):
        try:
            item, sense, choice = _labels(record, "item", "sense", "choice")
            if item not in items:
                raise MalformedError(f'is of the item "{item}", which the key lacks')
            if choice not in ("a", "b", "tie"):
                raise MalformedError(f'has the choice "{choice}", and not A, B or tie')
            if (item, sense) in judged:
                raise MalformedError(f'judges "{item}" on {sense} a second time')
        except MalformedError as error:
            yield Fault(file.name, f"record {number} {error}")
            continue
        judged.add((item, sense))
        triple, arm, side = items[item]
        yield Judgment(juror, item, sense, triple, arm, {side: "treatment", "tie": "tie"}.get(choice, "baseline"))


def _gaps(
    judgments: list[Judgment], items: Mapping[str, Item], jurors: Mapping[str, str], pairs: Collection[tuple[str, str]]
) -> Iterator[Fault]:
    shown = {(item.triple, item.arm) for item in items.values()}
    yield from (Fault(KEY, f"no item for {triple}/{arm}") for triple, arm in pairs if (triple, arm) not in shown)
    judged = {(judgment.juror, judgment.item, judgment.sense) for judgment in judgments}
    for juror, sense in product(jurors, sorted({judgment.sense for judgment in judgments})):
        if lacking := [item for item in items if (juror, item, sense) not in judged]:
            which = "any item" if len(lacking) == len(items) else " ".join(lacking)
            yield Fault(jurors[juror], f"no judgment of {sense} for {which}")
