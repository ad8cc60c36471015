"""Read a recorded attempt. This needs no server, and gives the same at the time and on every replay."""

import json
import math
import re
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

from exante.collect import lmstudio, ollama, openai
from exante.collect.entries import Attempt
from exante.collect.replies import TOO_LONG, Fault, Reply, text_of
from exante.collect.truncation import cut_short

APIS = {"openai": openai, "ollama": ollama, "lmstudio": lmstudio}
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)
_ADDRESS = re.compile(r"\w+://\S+|\b[a-z\d][\w.-]*\.[\w-]+:\d{2,5}\b|\b\d+(\.\d+){3}\b")
_TOO_LONG = re.compile(r"context[ _-](length|window|size)|prompt is too long|input length exceeds", re.IGNORECASE)


def parse(attempt: Attempt) -> Reply | Fault:
    if attempt.status is None:
        return Fault("passing", attempt.error or "no response", None if attempt.sent else 0)
    try:
        body = json.loads(attempt.body)
    except MALFORMED:
        body = None
    if attempt.status != 200 or _error_in(body):
        return _refusal(attempt, attempt.status, body)
    try:
        reply: Reply = APIS[attempt.api].read(attempt, body)
        if "input" in attempt.request and len(reply.vectors) != len(attempt.request["input"]):
            raise ValueError("another number of vectors than of texts")
        reply.cost = _cost(attempt, reply)
        cut = cut_short(attempt, reply) if attempt.api != "ollama" else None
    except MALFORMED:
        return Fault("passing", f"HTTP 200 with {'malformed JSON' if body is None else 'no answer in its JSON'}")
    reply.seconds, reply.route, reply.digest = attempt.seconds, attempt.route, attempt.digest
    return cut or reply


def _error_in(body: Any) -> Any:
    with suppress(*MALFORMED):
        return body.get("error") or body["choices"][0].get("error") or body["choices"][0]["finish_reason"] == "error"
    return None


def _refusal(attempt: Attempt, status: int, body: Any) -> Fault:
    error = _error_in(body)
    told = error.get("message") if isinstance(error, dict) else error
    said = _ADDRESS.sub("[address]", text_of(told if isinstance(told, str) else attempt.body)[:2000])
    said = " ".join(said.split())[:200].rstrip(".")
    reason = f"HTTP {status}{' with an error' if status == 200 else ''}" + (f": {said}" if said else "")
    # An error's status shows that nothing was charged, unless a gateway gave up on a call that may have gone on.
    cost = None if status in (200, 408, 502, 504) or 520 <= status < 530 else 0
    if status in (401, 402, 404, 405) or 300 <= status < 400 or "insufficient_quota" in attempt.body:
        return Fault("account", reason, cost)
    if status == 429:
        return Fault("busy", reason, cost, _wait(attempt))
    if status == 413 or _TOO_LONG.search(said):
        return Fault("request", reason, cost, status=TOO_LONG)
    if status in (408, 409) or not 400 <= status < 500:
        return Fault("passing", reason, cost, _wait(attempt))
    return Fault("request", reason, cost)


def _number(text: str | None) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(text or "")) and number >= 0:
            return number
    return None


def _wait(attempt: Attempt) -> float | None:
    if (milliseconds := _number(attempt.headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    told = attempt.headers.get("retry-after") or attempt.headers.get("llm_provider-retry-after")
    with suppress(ValueError, TypeError):
        return max((parsedate_to_datetime(told or "") - datetime.fromisoformat(attempt.time)).total_seconds(), 0)
    return _number(told)


def _cost(attempt: Attempt, reply: Reply) -> float | None:
    """By the plan's prices, or as the server says if that is more."""
    known = [_number(attempt.headers.get("x-litellm-response-cost"))]
    if attempt.prices and not any(attempt.prices):
        known.append(0)
    # No prompt has no tokens, so a server that says so has not counted.
    elif attempt.prices and reply.input_tokens and reply.output_tokens is not None:
        known.append((reply.input_tokens * attempt.prices[0] + reply.output_tokens * attempt.prices[1]) / 1e6)
    return max((cost for cost in known if cost is not None), default=None)
