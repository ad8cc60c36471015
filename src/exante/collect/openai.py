"""The OpenAI-compatible API, which LiteLLM, vLLM and LM Studio speak too."""

from typing import Any

from exante.collect.entries import Attempt
from exante.collect.replies import Message, Reply, count_of, text_of, tool_calls_in
from exante.plan.models import Model

LISTING = "/models"


def chat(model: Model, messages: list[Message], tools: list[Message]) -> tuple[str, dict[str, Any]]:
    names = ("temperature", "top_p", "seed", "max_tokens", "max_completion_tokens")
    settings = {name: value for name in names if (value := getattr(model, name)) is not None}
    request = {"model": model.model, "messages": messages, **settings, **model.extra_fields}
    return "/chat/completions", request | ({"tools": tools} if tools else {})


def embed(model: Model, texts: list[str]) -> tuple[str, dict[str, Any]]:
    return "/embeddings", {"model": model.model, "input": texts, **model.extra_fields}


def read(attempt: Attempt, body: dict[str, Any]) -> Reply:
    usage = body.get("usage") or {}
    # LiteLLM's body names the alias that was asked for.
    reply = Reply(text_of(attempt.headers.get("x-litellm-model-name") or body.get("model") or attempt.request["model"]))
    reply.input_tokens = count_of(usage.get("prompt_tokens"))
    if "input" in attempt.request:
        items = sorted(body["data"], key=lambda item: item.get("index", 0))
        reply.vectors, reply.output_tokens = [list(map(float, item["embedding"])) for item in items], 0
        return reply
    choice = body["choices"][0]
    message, content = choice["message"], choice["message"].get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    reply.text, reply.tool_calls = text_of(content or message.get("refusal") or ""), tool_calls_in(message)
    reply.finish_reason = "content_filter" if message.get("refusal") else text_of(choice.get("finish_reason") or "")
    reply.output_tokens = count_of(usage.get("completion_tokens"))
    reply.fingerprint = text_of(body.get("system_fingerprint") or "") or None
    return reply
