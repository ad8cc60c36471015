"""The canonical build of LoCoMo (Maharana et al., ACL 2024): its turns, and each question with its evidence."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-ended", 4: "single-hop", 5: "adversarial"}
Conversation = dict[str, Any]
"""One item of locomo10.json."""


class Turn(NamedTuple):
    id: str
    session: int
    heading: str
    line: str


def turns_of(conversation: Conversation) -> list[Turn]:
    """In the order in which they were spoken."""
    parts = conversation["conversation"]
    sessions = sorted(int(found[1]) for name in parts if (found := re.fullmatch(r"session_(\d+)", name)))
    return [
        Turn(turn["dia_id"], session, f"Session {session} ({parts[f'session_{session}_date_time']}):", _line(turn))
        for session in sessions
        for turn in parts[f"session_{session}"]
    ]


def _line(turn: dict[str, Any]) -> str:
    image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return f"{turn['speaker']}: {turn['text']}{image}"


def questions_of(conversation: Conversation) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each question's standing, "kept" or why it is not, and its instance with the fields in their registered order."""
    name, turns = conversation["sample_id"], {turn.id: turn for turn in turns_of(conversation)}
    for index, question in enumerate(conversation["qa"]):
        category, answer = CATEGORIES[question["category"]], str(question.get("answer", ""))
        evidence = [turns[cited] for cited in question["evidence"] if cited in turns]
        reasons = {"adversarial": category == "adversarial", "no evidence": not question["evidence"]}
        standing = next((reason for reason, holds in reasons.items() if holds), "kept" if evidence else "unresolved")
        instance = {
            "instance_id": f"locomo_{name}_q{index:03}",
            "conversation_id": name,
            "question": question["question"],
            "gold_answer": answer,
            "expected": [answer],
            "category": category,
            "context": _context(evidence),
            "locomo_metadata": {
                "sample_id": name,
                "qa_index": index,
                "locomo_category": question["category"],
                "evidence": question["evidence"],
                "speaker_a": conversation["conversation"]["speaker_a"],
                "speaker_b": conversation["conversation"]["speaker_b"],
            },
        }
        yield standing, instance


def _context(evidence: list[Turn]) -> str:
    sessions = groupby(sorted(evidence, key=lambda turn: turn.session), lambda turn: turn.heading)
    return "\n\n".join("\n".join([heading, *(turn.line for turn in turns)]) for heading, turns in sessions)


def canonical(instances: Iterable[dict[str, Any]]) -> bytes:
    ordered = sorted(instances, key=lambda instance: instance["instance_id"])
    return "".join(json.dumps(each, ensure_ascii=False, separators=(",", ":")) + "\n" for each in ordered).encode()


def tables(archive: list[Conversation]) -> dict[str, list[dict[str, Any]]]:
    """The rows of "turns", of "build", which has the canonical file's digest, and of "questions"."""
    turns = [
        {"conversation_id": each["sample_id"], "turn": turn.id, "position": n, "text": f"{turn.heading} {turn.line}"}
        for each in archive
        for n, turn in enumerate(turns_of(each), 1)
    ]
    known = {(turn["conversation_id"], turn["turn"]) for turn in turns}
    questions = [question for conversation in archive for question in questions_of(conversation)]
    built = canonical(instance for standing, instance in questions if standing == "kept")
    rows = [
        {
            name: each[name]
            for name in ("instance_id", "conversation_id", "question", "gold_answer", "category", "context")
        }
        | {
            "evidence": " ".join(
                t for t in each["locomo_metadata"]["evidence"] if (each["conversation_id"], t) in known
            )
        }
        | {"standing": standing}
        for standing, each in questions
    ]
    return {"turns": turns, "build": [{"digest": hashlib.sha256(built).hexdigest()}], "questions": rows}
