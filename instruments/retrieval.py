"""Hybrid search within one conversation: SQLite's FTS5 and embeddings, fused by reciprocal rank."""

import re
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from exante import Episode, EpisodeError, ExanteError

Embed = Callable[[list[str]], list[list[float]]]


class TooLongError(ExanteError):
    """A text does not fit the embedder."""


def embedding(episode: Episode, model: str) -> Embed:
    """Through the ledger. A fault of the embedder is no outcome of any cell, so it halts the run."""

    def embed(texts: list[str]) -> list[list[float]]:
        try:
            return episode.embed(texts, model, shared=True)
        except EpisodeError as error:
            kind = TooLongError if error.status == "prompt too long" else ExanteError
            raise kind(f"{model} gave no embedding ({error.reason}). Mend its server.") from None

    return embed


class Frame(NamedTuple):
    """One turn, as it is stored and as a model is shown it."""

    conversation: str
    batch: str
    turn: str
    text: str


def fused(rankings: Iterable[Sequence[int]], constant: float) -> list[int]:
    """Cormack, Clarke and Buettcher (2009). Of two with one score, the earlier turn comes first."""
    scores: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, item in enumerate(ranking, 1):
            scores[item] += 1 / (constant + rank)
    return sorted(scores, key=lambda item: (-scores[item], item))


class Index:
    """One conversation's frames. No other's are in it, so no search can reach them."""

    def __init__(self, frames: list[Frame], vectors: list[list[float]]) -> None:
        self.frames, self._lock = frames, threading.Lock()
        matrix = np.array(vectors)
        self._directions = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), np.finfo(float).tiny)
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute("CREATE VIRTUAL TABLE frames USING fts5(text, tokenize='porter unicode61')")
        self._database.executemany("INSERT INTO frames (rowid, text) VALUES (?, ?)", enumerate(f.text for f in frames))

    def by_words(self, query: str) -> list[int]:
        """By BM25. Each word is quoted, so neither punctuation nor a word such as NOT is FTS syntax."""
        words = " OR ".join(f'"{word}"' for word in dict.fromkeys(re.findall(r"[^\W_]+", query.lower())))
        with self._lock:
            statement = "SELECT rowid FROM frames WHERE frames MATCH ? ORDER BY rank, rowid"
            return [row for (row,) in self._database.execute(statement, [words])] if words else []

    def by_meaning(self, vector: list[float]) -> list[int]:
        """By cosine, exactly."""
        return [int(row) for row in np.argsort(-(self._directions @ vector), kind="stable")]


class Memory:
    """Every conversation. `embed` must keep what it computes, for each run asks it again for the same batches."""

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._batches: dict[str, dict[str, list[Frame]]] = {}
        for frame in frames:
            self._batches.setdefault(frame.conversation, {}).setdefault(frame.batch, []).append(frame)
        self._indexes: dict[str, Index] = {}
        self._lock = threading.Lock()

    def ingest(self, conversation: str, batch: str, embed: Embed) -> list[list[float]]:
        return embed([frame.text for frame in self._batches[conversation][batch]])

    def index(self, conversation: str, embed: Embed) -> Index:
        with self._lock:
            if conversation not in self._indexes:
                batches = self._batches[conversation]
                vectors = [vector for batch in batches for vector in self.ingest(conversation, batch, embed)]
                self._indexes[conversation] = Index([frame for each in batches.values() for frame in each], vectors)
            return self._indexes[conversation]


class Search(NamedTuple):
    memory: Memory
    top: int
    most: int
    constant: float

    def __call__(self, conversation: str, query: str, embed: Embed, limit: int | None = None) -> list[Frame]:
        index = self.memory.index(conversation, embed)
        order = fused([index.by_words(query), index.by_meaning(embed([query])[0])], self.constant)
        return [index.frames[row] for row in order[: min(max(self.top if limit is None else limit, 1), self.most)]]


def recall(found: Iterable[Frame], evidence: str) -> float:
    """The share of a question's evidence turns that were found."""
    wanted = set(evidence.split())
    return len(wanted & {frame.turn for frame in found}) / len(wanted)


def as_context(frames: Iterable[Frame]) -> str:
    return "\n".join(frame.text for frame in frames)
