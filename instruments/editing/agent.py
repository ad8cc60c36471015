"""One cell: a model works on a task with one edit tool, until it finishes or a budget is used up."""

import json
from dataclasses import dataclass
from typing import Any

from exante import Episode, EpisodeError, ExanteError
from instruments.editing.evaluator import Bench
from instruments.editing.sandbox import Run
from instruments.editing.tools import Bounds, Executor
from instruments.editing.worktree import checked_out


@dataclass(frozen=True)
class Agent:
    bench: Bench
    bounds: Bounds
    tool_calls: int

    def __call__(self, episode: Episode) -> dict[str, Any]:
        task, sandbox = self.bench.tasks[episode.row["task"]], self.bench.sandbox()
        told: dict[str, Any] = {"responses": 0, "tool_calls": 0, "tokens": 0, "isolated": sandbox.isolates}
        with checked_out(task) as tree:

            def run(command: str) -> Run:
                return sandbox.run(tree.root, command, task.environment, min(self.bench.seconds, episode.seconds_left))

            executor = Executor(tree, episode.row["tool"], self.bounds, run)
            try:
                told["ending"] = self._converse(episode, executor, told)
            except EpisodeError as error:
                if not (told["responses"] or error.is_final):
                    raise ExanteError(
                        f"A cell of {episode.model} got no response ({error.reason}), and is not scored."
                    ) from None
                told |= {"ending": error.status, "status": error.status, "error": error.reason}
            patch = tree.diff()
            modified = tree.paths_in(patch)
        return told | {
            **{name: getattr(executor, name) for name in ("edit_attempts", "accepted_edits", "test_runs", "errors")},
            # As a JSON string, for a table trims the white space that a diff may end with.
            "patch": json.dumps(patch.decode()),
            "changed": bool(patch),
            "applicable": self.bench.applies(task, patch),
            "files_match": modified == set(task.files),
        }

    def _converse(self, episode: Episode, executor: Executor, told: dict[str, Any]) -> str:
        """Gives the reason why it ended."""
        messages = episode.messages
        while True:
            reply = episode.ask(messages, executor.described(), retries=0 if told["responses"] else None)
            told["responses"] += 1
            counts = [told["tokens"], reply.input_tokens, reply.output_tokens]
            told["tokens"] = None if None in counts else sum(counts)
            if not reply.tool_calls:
                return "out of tokens" if reply.status == "truncated" else "assistant stop"
            messages.append(reply.message)
            for call in reply.tool_calls:
                told["tool_calls"] += 1
                messages.append(call.answer(executor.use(call.name, call.text)))
                if executor.has_finished:
                    return "finished"
                if episode.seconds_left <= 0:
                    return "out of time"
                if told["tool_calls"] == self.tool_calls:
                    return "out of tool calls"
