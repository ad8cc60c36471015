"""The canonical build, the seeded sample, the memory, the agent and the judges' votes."""

import hashlib
import json
from typing import Any

import numpy as np

import exante
from exante import Episode, RunningClause
from instruments import locomo
from instruments.memory_agent import Agent
from instruments.retrieval import Frame, Memory, Search, as_context, embedding, recall
from instruments.votes import vote


@exante.given("the canonical build of {path:Name}")
def build(clause: RunningClause, path: str) -> None:
    """Make the tables "turns", "build", which has the digest, and "questions", which says if each is kept."""
    if not all(map(clause.simulated, ("turns", "build", "questions"))):
        for name, rows in locomo.tables(json.loads((clause.root / path).read_bytes())).items():
            clause.add_table(name, rows)


@exante.given(
    "the first {count:Count} of NumPy's shuffle of {column:Name} with seed {seed:Count} are the table {name:Name}"
)
def draw(clause: RunningClause, count: int, column: str, seed: int, name: str) -> None:
    """The rows are put in order of that column before the shuffle."""
    if not clause.simulated(name):
        rows = clause.rows.sort(column)
        clause.add_table(name, rows[np.random.default_rng(seed).permutation(rows.height)[:count]])


@exante.given("{name:Name} is the digest of the file in {column:Name}")
def digest_prompts(clause: RunningClause, name: str, column: str) -> None:
    """The SHA-256 of a prompt as it is used: with LF, and with no byte-order mark or final newline."""
    texts = ((clause.root / path).read_text("utf-8-sig").removesuffix("\n") for path in clause.column(column))
    clause.add_column(name, [hashlib.sha256(text.encode()).hexdigest() for text in texts])


def _memory(clause: RunningClause, name: str) -> Memory:
    keys = clause.table_named(name).keys(["conversation_id", "batch", "turn", "text"], "the memory needs")
    return Memory(map(Frame._make, keys.rows()))


@exante.given("each batch of the table {name:Name} is embedded")
def ingest(clause: RunningClause, name: str) -> None:
    """The vectors stay in the ledger, from which every search reads them. The rows get their `dimensions`."""
    memory = _memory(clause, name)

    def embed_batch(episode: Episode) -> dict[str, Any]:
        vectors = memory.ingest(episode.row["conversation_id"], episode.row["batch"], embedding(episode, episode.model))
        return {"dimensions": len(vectors[0]) if len(set(map(len, vectors))) == 1 else None}

    clause.use_episode(embed_batch)


@exante.given("each question is searched for in its own conversation of the table {name:Name}")
def retrieve(clause: RunningClause, name: str, *, top: int, fusion_constant: float) -> None:
    """The rows get `memories`, and the `recall` of their evidence turns."""
    search = Search(_memory(clause, name), top, top, fusion_constant)

    def look_up(episode: Episode) -> dict[str, Any]:
        found = search(episode.row["conversation_id"], episode.row["question"], embedding(episode, episode.model))
        return {"memories": as_context(found), "recall": recall(found, episode.row["evidence"])}

    clause.use_episode(look_up)


@exante.given("an agent that searches its own conversation of the table {name:Name}")
def use_agent(
    clause: RunningClause,
    name: str,
    *,
    embedder: str,
    top: int,
    at_most: int,
    fusion_constant: float,
    turns: int,
    seconds: float,
    forced_system_prompt: str,
    forced_prompt: str,
) -> None:
    """The rows get `turns`, `searches`, and whether the answer was `forced`."""
    search = Search(_memory(clause, name), top, at_most, fusion_constant)
    clause.use_episode(Agent(search, embedder, turns, seconds, forced_system_prompt, forced_prompt))


@exante.given("each reply is read as a vote")
def read_votes(clause: RunningClause) -> None:
    """Add `vote` and `says_correct`. Both are missing for a call that failed, was cut short or gave no verdict."""
    replies = zip(clause.column("response"), clause.column("status"), strict=True)
    votes = [vote(reply) if reply and status == "ok" else None for reply, status in replies]
    clause.add_column("vote", votes)
    clause.add_column("says_correct", [cast and cast == "correct" for cast in votes])
