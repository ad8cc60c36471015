"""Where a model is served, and with which key. Neither is binding, and neither is ever written down."""

import base64
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import quote

import httpx

from exante.errors import ExanteError
from exante.plan.models import Model, variable_name

_SHARED = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_KEY", "http://127.0.0.1:4000/v1"),
    "ollama": ("OLLAMA_HOST", None, "http://127.0.0.1:11434"),
    "lmstudio": ("LMSTUDIO_BASE_URL", "LM_API_TOKEN", "http://127.0.0.1:1234"),
}
"""For each API, the variables of its server's address and key, and an address to show."""


@dataclass(frozen=True)
class Server:
    variable: str
    """The one that gives its address, by which messages name it."""
    key_variable: str
    url: httpx.URL = field(repr=False)
    key: str = field(repr=False)
    calls_a_minute: float | None

    def at(self, path: str) -> httpx.URL:
        return self.url.copy_with(path=self.url.path.rstrip("/") + path)

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    @property
    def secrets(self) -> list[str]:
        login = f"{self.url.username}:{self.url.password}"
        encoded = [base64.b64encode(login.encode()).decode()] if self.url.password else []
        in_query = [value for name, value in self.url.params.multi_items() if re.search("key|token", name, re.I)]
        return [self.key, self.url.password, *encoded, *in_query]


def server_of(model: Model, calls_a_minute: float | None) -> Server:
    own = f"EXANTE_{variable_name(model.name)}"
    variable, key_variable = f"{own}_URL", f"{own}_KEY"
    # The shared key goes only to the shared server.
    if not _read(variable):
        variable, shared_key, _ = _SHARED[model.api]
        key_variable = key_variable if _read(key_variable) else shared_key or key_variable
    address, key = _read(variable), _read(key_variable)
    if not (key.isascii() and key.isprintable()):
        raise ExanteError(f"{key_variable} holds a character that no key has. Set it again.")
    if model.api == "openai" and not address:
        if key_variable != "OPENAI_API_KEY" or not key:
            raise ExanteError(f"{model.name} has no server. Set OPENAI_BASE_URL, OPENAI_API_KEY or both.")
        address = "https://api.openai.com/v1"
    if model.api == "lmstudio":  # Its own API is beside /v1, and not under it.
        address = address.rstrip("/").removesuffix("/v1") or _SHARED[model.api][2]
    return Server(variable, key_variable, _url(address, variable, model), key, _rate(f"{own}_RATE") or calls_a_minute)


def _read(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _url(address: str, variable: str, model: Model) -> httpx.URL:
    try:
        if model.api == "ollama" and "://" not in address:  # As Ollama itself reads OLLAMA_HOST.
            url = httpx.URL(f"http://{'127.0.0.1' if address[:1] in ('', ':') else ''}{address}")
            url = url.copy_with(port=url.port or (80 if address.endswith(":80") else 11434))
        else:
            url = httpx.URL(address)
        if url.scheme in ("http", "https") and url.host:
            return url
    except httpx.InvalidURL:
        pass
    raise ExanteError(f"{variable} is no address. Write it like {_SHARED[model.api][2]}")


def _rate(variable: str) -> float | None:
    text = _read(variable)
    if text and not (re.fullmatch(r"\d+(\.\d+)?", text) and float(text) > 0):
        raise ExanteError(f"{variable} is the most calls in a minute. Set it to a number above 0.")
    return float(text) if text else None


class Censor:
    """Takes keys out of text, for servers quote them in their errors."""

    def __init__(self, servers: Iterable[Server]) -> None:
        # Local servers take any word for a key, such as "EMPTY". Replacing that would garble answers.
        secrets = {
            secret
            for server in servers
            for secret in server.secrets
            if len(secret) >= (12 if secret.isalpha() or secret.isdigit() else 6)
        }
        spellings = {
            spelling
            for secret in secrets
            for spelling in (secret, quote(secret, safe=""), json.dumps(secret)[1:-1], secret.replace("/", "\\/"))
        }
        self._spellings = sorted(spellings, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, "[key]")
        return text
