"""What a response comes to, in terms that every API shares."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

Message = dict[str, Any]
"""A chat message as OpenAI's API has it."""
TOO_LONG, OUT_OF_TIME = "prompt too long", "out of time"


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    text: str
    """The arguments as the model wrote them."""

    @property
    def arguments(self) -> dict[str, Any] | None:
        """None if they are no JSON object."""
        try:
            found = json.loads(self.text or "{}")
        except (ValueError, RecursionError):
            return None
        return found if isinstance(found, dict) else None

    def answer(self, content: str) -> Message:
        """The message that gives the model the tool's result."""
        return {"role": "tool", "tool_call_id": self.id, "content": content}


@dataclass
class Reply:
    """A valid response, whatever it says."""

    answered_by: str
    text: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    vectors: list[list[float]] = field(default_factory=list)
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    fingerprint: str | None = None
    cost: float | None = None
    seconds: float = 0
    route: str = ""
    digest: str | None = None

    @property
    def status(self) -> str:
        """Only "ok" is a full answer."""
        cut = {"length": "truncated", "content_filter": "filtered"}.get(self.finish_reason or "")
        return cut or ("ok" if self.text.strip() or self.tool_calls or self.vectors else "empty")

    @property
    def message(self) -> Message:
        """The reply as the next turn must quote it. Servers refuse a history that has malformed arguments."""
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.text if c.arguments else "{}"}}
            for c in self.tool_calls
        ]
        return {"role": "assistant", "content": self.text, **({"tool_calls": calls} if calls else {})}


@dataclass(frozen=True)
class Fault:
    """Why no valid response arrived."""

    blame: Literal["passing", "busy", "request", "account"]
    """A passing fault or a busy server is retried, a bad request fails, and a refused account halts the run."""
    reason: str
    cost: float | None = None
    wait: float | None = None
    """The seconds that the server asks for."""
    status: str = "failed"


def text_of(value: object) -> str:
    """Raises unless it is text. Half of a surrogate pair, which JSON allows and UTF-8 does not, is replaced."""
    if not isinstance(value, str):
        raise TypeError(value)
    return value.encode(errors="replace").decode()


def count_of(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**40 else None


def tool_calls_in(message: Message) -> list[ToolCall]:
    calls = []
    for index, call in enumerate(message.get("tool_calls") or ()):
        written = call["function"].get("arguments")
        text = written if isinstance(written, str) else json.dumps(written or {}, ensure_ascii=False)
        calls.append(
            ToolCall(text_of(call.get("id") or f"call_{index}"), text_of(call["function"]["name"]), text_of(text))
        )
    return calls
