"""An episode: an instrument's own conversation with a model, under the same ledger and limits as any call."""

import copy
import json
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from exante.collect.answers import MEASURED, columns_of
from exante.collect.calling import Caller, Request, chat, embedding
from exante.collect.entries import Failure, Result
from exante.collect.replies import Message, Reply
from exante.collect.supervisor import Halted
from exante.collect.units import Unit, Units, short_digest
from exante.errors import PlanError, suggest

Instrument = Callable[["Episode"], str | Mapping[str, Any] | None]


class EpisodeError(Exception):
    """A call failed for good, or the episode met a limit. Unless the instrument catches it, it is the row's status."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status, self.reason = status, reason


class Episode:
    """What an instrument gets for one unit. Several run at once, each in its own thread."""

    def __init__(self, caller: Caller, units: Units, unit: Unit) -> None:
        self.row = units.row(unit.row)
        self.model, self.variant, self.repeat = unit.cell.model.name, unit.cell.variant.name, unit.cell.repeat
        self.messages = units.messages(unit)
        """The prompt, filled in."""
        self._caller, self._key, self._unit = caller, unit.key, units.described(unit)
        self._asked: Counter[str] = Counter()
        self._ends: list[Reply | Failure] = []
        self._last: Reply | None = None
        self._started, self._halted = time.monotonic(), False

    @property
    def seconds(self) -> float:
        """The instrument's own time and its calls' latency. Waiting for a turn or a retry is not the model's doing."""
        return time.monotonic() - self._started

    def ask(self, messages: Sequence[Message], tools: Sequence[Message] = (), model: str | None = None) -> Reply:
        """One turn. Messages and tools are as OpenAI's API has them, whichever API the model speaks."""
        if not messages or not all(isinstance(message, dict) and "role" in message for message in messages):
            raise PlanError('An episode asks with a list of messages. Write: [{"role": "user", "content": text}]')
        asked = copy.deepcopy([list(messages), list(tools)])
        reply = self._call(chat(*asked), asked, model)
        self._last = reply if model in (None, self.model) else self._last
        return reply

    def embed(self, texts: Sequence[str], model: str | None = None) -> list[list[float]]:
        """A vector for each text."""
        if isinstance(texts, str):
            raise PlanError("An episode embeds a list of texts. Put this one in a list.")
        return self._call(embedding(list(texts)), list(texts), model).vectors if texts else []

    def _call(self, request: Request, asked: object, name: str | None) -> Reply:
        stage = self._caller.stage
        models = {model.name: model for model in stage.models if not model.fallback_for}
        if (model := models.get(name or self.model)) is None:
            raise PlanError(f'The episode asks "{name}", which the models lack. {suggest(name or "", models)}')
        if len(self._ends) >= stage.max_calls:
            raise EpisodeError("out of calls", f"it has made its {stage.max_calls} calls")
        if stage.time_limit and self.seconds >= stage.time_limit:
            raise EpisodeError("out of time", f"it has had its {stage.time_limit:g} seconds")
        # Known by what it asks, a turn that was recorded before an interruption is not sent again.
        turn = short_digest([model.settings, asked], 12)
        self._asked[turn] += 1
        before = time.monotonic()
        try:
            end = self._caller.call(f"{self._key}-{turn}x{self._asked[turn]}", self._unit, model, request)
        except Halted:
            self._halted = True
            raise
        self._started += time.monotonic() - before - (end.seconds if isinstance(end, Reply) else 0)
        self._ends.append(end)
        if isinstance(end, Failure):
            raise EpisodeError(end.status, end.reason)
        return end

    def _run(self, instrument: Instrument) -> dict[str, Any]:
        try:
            given = instrument(self)
        except EpisodeError as error:
            given = {"response": None, "status": error.status, "error": error.reason}
        if self._halted:  # The instrument caught that too, and its result is of an episode that was cut short.
            raise Halted
        own = _checked({"response": given} if isinstance(given, str) else {} if given is None else given, self._unit)
        totals = {name: _total([getattr(end, name, None) for end in self._ends]) for name in MEASURED}
        last = columns_of(self._last) if self._last else {"status": "ok"}
        return last | totals | {"seconds": round(self.seconds, 3), "calls": len(self._ends)} | own


def run_episode(instrument: Instrument, caller: Caller, units: Units, unit: Unit) -> Result:
    episode = Episode(caller, units, unit)
    columns, finished = episode._run(instrument), caller.supervisor.account.finished
    doubts = (end.asked for end in episode._ends if isinstance(end, Failure) and end.key not in finished)
    return Result(key=unit.key, unit=units.described(unit), columns=columns, in_doubt=next(doubts, None))


def _total(values: list[Any]) -> Any:
    return None if None in values else sum(values)


def _checked(given: object, unit: dict[str, Any]) -> dict[str, Any]:
    try:
        columns: dict[str, Any] = json.loads(json.dumps(dict(given)))  # type: ignore[call-overload]
    except (TypeError, ValueError):
        raise PlanError("An episode returns text, or a dict of numbers, texts, lists and None. Mend it.") from None
    if taken := [name for name in columns if name in (*MEASURED, "calls", "model", "variant", "repeat")]:
        raise PlanError(f'An episode cannot return "{taken[0]}", which exante fills in. Rename it.')
    return columns
