"""The agentic cell: a few turns with one tool, which is bound to the question's conversation."""

from dataclasses import dataclass
from typing import Any

from exante import Episode, EpisodeError, ToolCall
from instruments.retrieval import Frame, Search, TooLongError, as_context, embedding

TOOL = "search_memory"


@dataclass(frozen=True)
class Agent:
    search: Search
    embedder: str
    turns: int
    seconds: float
    forced_system: str
    forced_prompt: str

    def __call__(self, episode: Episode) -> dict[str, Any]:
        found: list[list[Frame]] = []
        told: dict[str, Any] = {"turns": 0, "forced": False}
        try:
            told["response"] = self._converse(episode, found, told)
            if found and not told["response"].strip():
                told["forced"] = True
                told["response"] = self._force(episode, found)
        except EpisodeError as error:
            told |= {"response": None, "status": error.status, "error": error.reason}
        return told | {"searches": len(found)}

    def _converse(self, episode: Episode, found: list[list[Frame]], told: dict[str, Any]) -> str:
        messages = episode.messages
        while True:
            reply = episode.ask(messages, [self._tool()], within=self.seconds - episode.seconds)
            told["turns"] += 1
            messages += [reply.message, *(call.answer(self._use(call, episode, found)) for call in reply.tool_calls)]
            if not reply.tool_calls or told["turns"] == self.turns:
                return reply.text

    def _use(self, call: ToolCall, episode: Episode, found: list[list[Frame]]) -> str:
        query, limit = map((call.arguments or {}).get, ("query", "limit"))
        if call.name != TOOL:
            return f"Error: the only tool is {TOOL}."
        if not (isinstance(query, str) and query.strip()) or not (limit is None or type(limit) is int):
            return 'Error: give a JSON object with "query", a text, and optionally "limit", a whole number.'
        try:
            found.append(self.search(episode.row["conversation_id"], query, embedding(episode, self.embedder), limit))
        except TooLongError:
            return "Error: the query is too long."
        return as_context(found[-1])

    def _force(self, episode: Episode, found: list[list[Frame]]) -> str:
        context = as_context(dict.fromkeys(frame for frames in found for frame in frames))
        system, prompt = (episode.fill_in(path, context=context) for path in (self.forced_system, self.forced_prompt))
        return episode.ask([{"role": "system", "content": system}, {"role": "user", "content": prompt}]).text

    def _tool(self) -> dict[str, Any]:
        limit = f"How many turns to return: {self.search.top} by default, and {self.search.most} at most."
        fields = {"query": {"type": "string"}, "limit": {"type": "integer", "description": limit}}
        return {
            "type": "function",
            "function": {
                "name": TOOL,
                "description": "Search the stored conversation for the turns that bear on a query.",
                "parameters": {"type": "object", "properties": fields, "required": ["query"]},
            },
        }
