"""Simulated files, so that a rehearsal goes through the real reading of the folder and the real cues."""

import json
import re
from itertools import product

import numpy as np

from exante import given

WORDS = ["pond", "lily", "silk", "dawn", "moon", "rain", "pine", "reed", "dusk", "star"]
SENSES = ["naturalness", "accuracy", "style-correspondence"]
JURORS = ["j1", "j2", "j3"]
DRAFT = 75


def triples_of(root):
    """The plan's own, so that a world still fits once the design has been edited."""
    plan = (root / "features/arm_identifiability/2_evidence.feature").read_text(encoding="utf-8")
    rows = (re.search(rf"\| *{name} *\|(.+)\|", plan)[1] for name in ("works", "translators", "reps"))
    return ["/".join(map(str.strip, parts)) for parts in product(*(row.split(",") for row in rows))]


def prose(random, length):
    """Every word has four letters and the marks are evenly spaced, so that no cue falls as the length rises."""
    marks = ["\n\n" if n % 30 == 0 else "" for n in range(1, length)]
    ends = [("." if n % 10 == 0 else "," if n % 5 == 0 else "") + (mark or " ") for n, mark in enumerate(marks, 1)]
    return "".join(word + end for word, end in zip(random.choice(WORDS, length), [*ends, "."], strict=True))


def add_files(world, name, texts):
    rows = [
        {"file": file, "text": text, "bytes": len((text or "").encode()), "fault": None if text else "is empty"}
        for file, text in texts.items()
    ]
    world.add_table(name, rows)


def differences(random, chance, pairs):
    """In words, and never 0. With no chance given they come in twos, which mirror each other in every cue."""
    if chance is None:
        sizes = random.choice([10, 20, 30], pairs)
        return random.permutation(np.column_stack([sizes, -sizes]).ravel()[:pairs])
    return random.integers(1, 25, pairs) * np.where(random.random(pairs) < chance, 1, -1)


@given("a simulated run")
def simulate_run(
    world,
    *,
    revision_is_longer: float | None = None,
    d4_is_longer: float | None = None,
    juror_picks_the_shorter: float = 0.5,
    text_is_truncated: float = 0,
    text_has_a_heading: float = 0,
    file_is_misnamed: float = 0,
    jury_file_is_cut: float = 0,
    judgment_is_lacking: float = 0,
):
    """Each option is a chance. Without one, an arm is longer in exactly half of the triples."""
    random, triples, files, key = world.random, triples_of(world.root), {}, {}
    chances = {"revision": revision_is_longer, "d4": d4_is_longer}
    deltas = {arm: differences(random, chance, len(triples)) for arm, chance in chances.items()}
    judgments = {juror: [] for juror in JURORS}
    for index, triple in enumerate(triples):
        lengths = {"d7": DRAFT} | {arm: DRAFT + int(delta[index]) for arm, delta in deltas.items()}
        for arm, length in lengths.items():
            is_cut, is_titled, is_misnamed = random.random(3) < [
                text_is_truncated,
                text_has_a_heading,
                file_is_misnamed,
            ]
            text = "# Simulated\n\n" * bool(is_titled) + prose(random, length)
            files[f"{triple}/{arm}{' copy' * bool(is_misnamed)}.txt"] = text[:100] if is_cut else text
            files[f"{triple}/{arm}.json"] = json.dumps({"finish_reason": "length" if is_cut else "stop"})
        for arm in deltas:
            item, (a, b) = f"i{len(key) + 1:02}", map(str, random.permutation([arm, "d7"]))
            key[item] = {"triple": triple, "A": a, "B": b}
            for juror, sense in product(JURORS, SENSES):
                picks_shorter = random.random() < (juror_picks_the_shorter if sense == "naturalness" else 0.5)
                choice = "tie" if random.random() < 0.05 else "A" if picks_shorter == (lengths[a] < lengths[b]) else "B"
                if random.random() >= judgment_is_lacking:
                    judgments[juror].append({"item": item, "sense": sense, "choice": choice})
    files["blinding-key.json"] = json.dumps(key)
    for juror, records in judgments.items():
        files[f"jury/{juror}.json"] = json.dumps(records)[: 100 if random.random() < jury_file_is_cut else None]
    add_files(world, "files", files)


@given("a simulated lead pair")
def simulate_lead(world, *, revision_is_longer: float, revision_is_empty: float = 0):
    """Each option is a chance."""
    random = world.random
    revision = prose(random, DRAFT + int(differences(random, revision_is_longer, 1)[0]))
    texts = {"R06": prose(random, DRAFT), "R04": None if random.random() < revision_is_empty else revision}
    add_files(world, "lead files", {f"T-kusamakura-{version}-v1.txt": text for version, text in texts.items()})


@given("a simulated write-up, of one of these")
def simulate_write_up(world, table):
    add_files(world, "write-up", {"simulated.md": str(world.random.choice([row[0] for row in table]))})
