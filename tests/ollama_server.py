"""A real Ollama on loopback, with two small models. Run this file to keep one up until Ctrl-C.

Ollama is the one on the PATH, or else conda-forge's. It is kept in .live/, with the imported models.
"""

import hashlib
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

HOME = Path(__file__).resolve().parents[1] / ".live"
CHAT, TOOLS, EMBEDDER = "smollm2-135m-instruct", "smollm2-tools", "all-minilm-l6-v2"
TURNS = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
# A model this small calls a tool only by copying worked examples. That tests the wire format, and not the model.
WORKED = "".join(
    f"<|im_start|>user\nWhat is the weather in {city}?<|im_end|>\n<|im_start|>assistant\n"
    f'<tool_call>{{"name": "weather", "arguments": {{"city": "{city}"}}}}</tool_call><|im_end|>\n'
    for city in ("Rome", "Lima")
)
CALLS = '{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}'
TOOL_TURNS = f"{{{{ if .Tools }}}}{WORKED}{{{{ end }}}}" + TURNS.replace(
    "{{ .Content }}", "{{ .Content }}{{ if .ToolCalls }}" + CALLS + "</tool_call>{{ end }}{{ end }}"
)
FILES = ["config.json", "model.safetensors", "tokenizer*.json", "special_tokens_map.json", "generation_config.json"]
MODELS = {
    CHAT: ("HuggingFaceTB/SmolLM2-135M-Instruct", FILES, TURNS),
    TOOLS: ("HuggingFaceTB/SmolLM2-135M-Instruct", FILES, TOOL_TURNS),
    EMBEDDER: ("sentence-transformers/all-MiniLM-L6-v2", [*FILES, "modules.json", "1_Pooling/config.json"], None),
}


class UnavailableError(Exception):
    """The server or a model cannot be had."""


def program():
    own = HOME / "ollama" / "bin" / "ollama"
    if not (shutil.which("ollama") or own.exists()) and shutil.which("micromamba"):
        command = ["micromamba", "create", "-y", "-q", "-p", own.parents[1], "-c", "conda-forge", "ollama=*=cpu*"]
        subprocess.run(command, capture_output=True)
    if found := shutil.which("ollama") or (own.exists() and own):
        return found
    raise UnavailableError("ollama is not on the PATH, and micromamba is absent or could not install it")


def weights(repository, patterns):
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, allow_patterns=patterns))
    except Exception as error:
        raise UnavailableError(f"{repository} could not be downloaded: {error}") from None


def create(client, name):
    repository, patterns, template = MODELS[name]
    folder, files = weights(repository, patterns), {}
    for file in (file for pattern in patterns for file in folder.glob(pattern)):
        content = file.read_bytes()
        digest = files[file.relative_to(folder).as_posix()] = f"sha256:{hashlib.sha256(content).hexdigest()}"
        client.post(f"/api/blobs/{digest}", content=content).raise_for_status()
    chat = {"template": template, "parameters": {"stop": ["<|im_end|>"]}} if template else {}
    client.post("/api/create", json={"model": name, "files": files, "stream": False, **chat}).raise_for_status()


@contextmanager
def serving():
    """Gives its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"http://127.0.0.1:{probe.getsockname()[1]}"
    (HOME / "home").mkdir(parents=True, exist_ok=True)
    settings = {"OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1", "HOME": str(HOME / "home"), "PATH": os.environ["PATH"]}
    # Through /v1 no request can set the context, and a small one lets a test overrun it quickly.
    settings["OLLAMA_CONTEXT_LENGTH"] = "512"
    with (HOME / "ollama.log").open("w") as log:
        server = subprocess.Popen([program(), "serve"], env=settings, stdout=log, stderr=log)
    try:
        with httpx.Client(base_url=address, timeout=300, trust_env=False) as client:
            for _ in range(600):
                with suppress(httpx.TransportError):
                    present = [entry["name"] for entry in client.get("/api/tags").json()["models"]]
                    break
                assert server.poll() is None, "ollama ended: see .live/ollama.log"
                time.sleep(0.1)
            for name in MODELS:
                if f"{name}:latest" not in present:
                    create(client, name)
        yield address
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    with serving() as address, suppress(KeyboardInterrupt):
        print(f"export OLLAMA_HOST={address} OPENAI_BASE_URL={address}/v1", flush=True)
        while True:
            time.sleep(60)
