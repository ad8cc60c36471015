"""The tasks, their validation, the agent and the hidden evaluator."""

import json

import exante
from exante import ExanteError, RunningClause
from instruments.editing.agent import Agent
from instruments.editing.evaluator import Bench
from instruments.editing.tasks import read_tasks
from instruments.editing.tools import EDITS, Bounds
from instruments.editing.validation import validate


@exante.given("the tasks in {folder:Name}")
def list_tasks(clause: RunningClause, folder: str) -> None:
    """Make the table "tasks", in order of repository and name. It holds no patch and no hidden test."""
    if not clause.simulated("tasks"):
        clause.add_table("tasks", [task.row() for task in read_tasks(clause.root, folder).values()])


def _bench(clause: RunningClause, folder: str, seconds: float) -> Bench:
    return Bench(clause.root, {} if clause.simulation else read_tasks(clause.root, folder), seconds)


@exante.given("each task of {folder:Name} is tested before and after its gold patch")
def use_validation(clause: RunningClause, folder: str, *, seconds_a_test_run: float) -> None:
    """The rows get their `fault`, if any, and the `lines` of their longest production file."""
    bench = _bench(clause, folder, seconds_a_test_run)
    clause.use_episode(lambda episode: validate(bench, bench.tasks[episode.row["task"]]))


@exante.given("an agent that works on each task of {folder:Name} with the row's tool")
def use_agent(
    clause: RunningClause,
    folder: str,
    *,
    tool_calls: int,
    test_runs: int,
    seconds_a_test_run: float,
    lines_a_read: int,
    characters_a_result: int,
) -> None:
    """The rows get the final `patch`, why the cell had its `ending`, and the counts of what it did."""
    if unknown := sorted(map(str, set(clause.column("tool")) - EDITS.keys())):
        raise ExanteError(f'There is no edit tool "{unknown[0]}". Use {", ".join(EDITS)}.')
    bounds = Bounds(test_runs, lines_a_read, characters_a_result)
    clause.use_episode(Agent(_bench(clause, folder, seconds_a_test_run), bounds, tool_calls))


@exante.given("each patch is judged by the hidden tests of {folder:Name}")
def use_evaluator(clause: RunningClause, folder: str, *, seconds_a_test_run: float) -> None:
    """The rows get `resolved`, and how many tests were `fixed` and `broken`."""
    bench = _bench(clause, folder, seconds_a_test_run)
    clause.use_episode(
        lambda episode: bench.judge(bench.tasks[episode.row["task"]], json.loads(episode.row["patch"]).encode()),
        columns=("resolved", "isolated"),
    )
