"""How many of its evidence turns a LoCoMo question retrieves. It needs `exante fetch`, and an Ollama in OLLAMA_HOST."""

import json
import os
from functools import cache
from pathlib import Path

import httpx
import numpy as np

from instruments import locomo
from instruments.retrieval import Frame, Memory, Search, recall

ARCHIVE = Path(__file__).parents[1] / "fixtures/memory_lift/external/locomo10.json"


def main() -> None:
    if not (ARCHIVE.is_file() and "OLLAMA_HOST" in os.environ):
        print("Recall was not measured. Run exante fetch, and set OLLAMA_HOST to an address with http://.")
        return
    model, tables = os.environ.get("EMBEDDER", "nomic-embed-text"), locomo.tables(json.loads(ARCHIVE.read_bytes()))

    @cache
    def embedded(*texts: str) -> list[list[float]]:
        request = {"model": model, "input": texts, "truncate": False}
        response = httpx.post(f"{os.environ['OLLAMA_HOST']}/api/embed", json=request, timeout=600)
        return response.raise_for_status().json()["embeddings"]

    def embed(texts: list[str]) -> list[list[float]]:
        return embedded(*texts)

    memory = Memory(
        Frame(turn["conversation_id"], str((turn["position"] - 1) // 200), turn["turn"], turn["text"])
        for turn in tables["turns"]
    )
    recalls = []
    for row in (row for row in tables["questions"] if row["standing"] == "kept"):
        index, question = memory.index(row["conversation_id"], embed), row["question"]
        alone = (
            [index.frames[n] for n in order[:20]]
            for order in (index.by_words(question), index.by_meaning(embed([question])[0]))
        )
        both = Search(memory, 20, 20, 60)(row["conversation_id"], question, embed)
        recalls.append([recall(found, row["evidence"]) for found in (*alone, both)])
    words, meaning, fused = np.transpose(recalls)
    print(f"Recall at 20 of {len(words):,} questions, with {model}:")
    for name, values in {
        "FTS5": words,
        "Embeddings": meaning,
        "Fused": fused,
        "Fused less FTS5": fused - words,
    }.items():
        print(f"  {name:16}{values.mean():.3f}, standard error {values.std(ddof=1) / len(values) ** 0.5:.3f}")
