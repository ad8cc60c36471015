"""A few units of each harness against a real Ollama. Models this small show only the wiring."""

import re
import shutil

from ollama_server import EMBEDDER, TOOLS
from protocols import EditInterface, MemoryLift


def test_two_questions_go_through_the_five_cells_and_the_judges(study, shipped, no_search):
    protocol = MemoryLift(shipped).shorten(["What colour is the kayak?", "Which boat was mentioned?"])
    for file in protocol.folder.features:
        text = re.sub(
            r"\| (qwen3\S+|claude\S+|gpt\S+|gemini\S+|grok\S+) +\| openai", f"| {TOOLS} | ollama", file.read_text()
        )
        text = re.sub(r"\| +\| 4096 ", "| 4096 | ", re.sub(r'\{"(enable_thinking|reasoning).*\}', "", text))
        file.write_text(re.sub(r"\| (16000|64000|4096|1024) ", "| 16 ", text))
    protocol.edit("nomic-embed-text", EMBEDDER)
    protocol.edit("== 768", "== 384")
    study.do("freeze", protocol.study)
    study.do("approve", protocol.study, "GateP", "--by", "test")
    clauses = protocol.live(2)

    assert [clauses[name].verdict for name in ("G5", "G6")] == ["passed", "passed"]
    assert [row["recall"] for row in protocol.rows("searches")] == [
        1,
        1,
    ]  # Only the embedding knows a kayak for a boat.
    collected = [model for clause in clauses.values() for model in clause.collected]
    assert {status for model in collected for status in model.statuses} <= {"ok", "truncated", "empty"}
    assert {name for model in collected for name in model.answered_by} == {TOOLS}
    assert (len(protocol.rows("evaluations")), len(protocol.rows("votes")) > 0) == (10, True)


def test_one_task_goes_through_the_nine_cells(study, shipped, monkeypatch):
    if not shutil.which("bwrap"):
        monkeypatch.setenv("EXANTE_TEST_ISOLATION", "none")
    protocol = EditInterface(shipped).keep_tasks("link-commas")
    for old in ("qwen/qwen3.6-35b-a3b@4bit", "openai/gpt-oss-20b@mxfp4 ", "qwen/qwen3-coder-30b@4bit"):
        protocol.edit(f"{old} | lmstudio | 65536", f"{TOOLS} | ollama | 4096")
    protocol.edit('{"reasoning_effort": "low"}', "")
    protocol.edit("| 8192 ", "| 32 ")
    protocol.edit("| tool calls          | 12", "| tool calls | 2")
    clauses = protocol.live()

    cells = protocol.rows("outcomes")
    assert (len(cells), clauses["G3"].verdict, protocol.record.fails()) == (9, "passed", False)
    assert {cell["ending"] for cell in cells} <= {"finished", "assistant stop", "out of tokens", "out of tool calls"}
    assert all(cell["tokens"] > 100 and cell["answered_by"] == TOOLS for cell in cells)
