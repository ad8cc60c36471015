"""The hidden evaluator. It is given a task and a diff, and never learns which model or tool made the diff."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from exante import ExanteError
from instruments.editing.sandbox import Run, Sandbox, sandbox
from instruments.editing.tasks import Task
from instruments.editing.worktree import checked_out


class Tested(NamedTuple):
    passed: set[str]
    run: Run


@dataclass(frozen=True)
class Bench:
    workspace: Path
    tasks: dict[str, Task]
    seconds: float
    """For one run of a test command."""

    def sandbox(self) -> Sandbox:
        return sandbox(sorted({self.workspace.resolve(), *(task.source for task in self.tasks.values())}))

    def applies(self, task: Task, patch: bytes) -> bool:
        """Whether the diff changes something, and applies after the hidden tests' patch. No test is run."""
        with checked_out(task) as tree:
            return bool(patch) and not tree.apply(task.hidden) and not tree.apply(patch)

    def test(self, task: Task, patch: bytes) -> Tested:
        with checked_out(task) as tree:
            if cause := tree.apply(task.hidden) or (patch and tree.apply(patch)):
                raise ExanteError(f"A patch of {task.name} does not apply: {cause}. Mend the task.")
            run = self.sandbox().run(tree.root, task.hidden_tests, task.environment, self.seconds)
        outcomes = list(_junit(run.report) if task.report == "junit" else _go(run.output))
        return Tested({name for name, _ in outcomes} - {name for name, passed in outcomes if not passed}, run)

    def judge(self, task: Task, patch: bytes) -> dict[str, Any]:
        tested, wanted = self.test(task, patch), {*task.fail_to_pass, *task.pass_to_pass}
        # A machine that can no longer run a test would otherwise make a right patch look wrong.
        if wanted - tested.passed and (lost := sorted(wanted - (gold := self.test(task, task.gold)).passed)):
            raise ExanteError(f"{lost[0]} of {task.name} no longer passes with the gold patch. {gold.run.ending(600)}")
        return {
            "resolved": wanted <= tested.passed,
            "fixed": len(tested.passed & {*task.fail_to_pass}),
            "broken": len({*task.pass_to_pass} - tested.passed),
            "tests_timed_out": tested.run.status is None,
            "isolated": self.sandbox().isolates,
        }


def _junit(report: bytes) -> Iterator[tuple[str, bool]]:
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        for case in ElementTree.fromstring(report).iter("testcase"):
            passed = not {"failure", "error", "skipped"} & {child.tag for child in case}
            yield f"{case.get('classname')}::{case.get('name')}", passed


def _go(output: str) -> Iterator[tuple[str, bool]]:
    for line in output.split("\n"):
        with suppress(ValueError, TypeError, LookupError, RecursionError):
            if (event := json.loads(line))["Action"] in ("pass", "fail", "skip"):
                yield f"{event['Package']}::{event['Test']}", event["Action"] == "pass"
