"""Whether a task is fit to use, found before any model sees it."""

import json
from collections.abc import Iterator
from typing import Any

from instruments.editing.evaluator import Bench
from instruments.editing.sandbox import Run
from instruments.editing.tasks import Task
from instruments.editing.tools import EDITS, Bounds, Executor
from instruments.editing.worktree import Worktree, checked_out


def validate(bench: Bench, task: Task) -> dict[str, Any]:
    """`fault` is the first thing that is wrong, and `lines` the length of its longest production file."""
    with checked_out(task) as tree:
        lines = [len((tree.root / name).read_bytes().splitlines()) for name in task.files if name in tree.files]
        fault = next(_faults(bench, task, tree), None)
    return {"status": "failed" if fault else "ok", "fault": fault, "lines": max(lines, default=0)}


def _faults(bench: Bench, task: Task, tree: Worktree) -> Iterator[str]:
    for name in task.files:
        if name not in tree.files or task.is_test(name):
            yield f"{name} is no production file at the base"
    if tree.paths_in(task.gold) != set(task.files):
        yield "the gold patch does not change exactly the files that are listed"
    for name in sorted(tree.paths_in(task.hidden)):
        if not task.is_test(name):
            yield f"the hidden patch changes {name}, which is no test"
    if not bench.applies(task, task.gold):
        yield "the hidden patch and the gold patch do not apply"
    for tool in EDITS:
        if not _conforms(task, tool):
            yield f"{tool} cannot make the gold patch's change"
    after, run = bench.test(task, task.gold)
    if not after:
        yield f"no test passes with the gold patch. {run.ending(400)}"
    before = bench.test(task, b"").passed
    yield from (f"{name} passes before the gold patch" for name in task.fail_to_pass if name in before)
    yield from (f"{name} does not pass before the gold patch" for name in task.pass_to_pass if name not in before)
    for name in (*task.fail_to_pass, *task.pass_to_pass):
        if name not in after:
            yield f"{name} does not pass after the gold patch"
    tree.apply(task.gold)
    for command in task.public_tests:
        if bench.sandbox().run(tree.root, command, task.environment, bench.seconds).status != 0:
            yield f"{command} fails after the gold patch"


def _conforms(task: Task, tool: str) -> bool:
    with checked_out(task) as gold, checked_out(task) as tree:
        gold.apply(task.gold)
        executor = Executor(tree, tool, Bounds(0, 1, 1), lambda _: Run(None, "", b""))
        for path in task.files:
            executor.use("read_file", json.dumps({"path": path}))
        if executor.errors or not all((gold.root / path).is_file() for path in task.files):
            return False
        calls = {
            "apply_patch": [{"patch": gold.diff().decode()}],
            "replace_text": [{"path": p, "old_text": tree.read(p), "new_text": gold.read(p)} for p in task.files],
            "write_file": [{"path": p, "content": gold.read(p)} for p in task.files],
        }
        for arguments in calls[tool]:
            executor.use(tool, json.dumps(arguments))
        return tree.diff() == gold.diff()
