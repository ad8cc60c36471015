"""A model server on loopback that costs next to nothing. Its answers are simulated."""

import asyncio
import json
import multiprocessing
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

MESSAGE = {"role": "assistant", "content": "A simulated answer. " * 50}
ANSWER = {"id": "1", "object": "chat.completion", "created": 1, "model": "tiny"}
ANSWER |= {"choices": [{"index": 0, "message": MESSAGE, "finish_reason": "stop"}]}
ANSWER |= {"usage": {"prompt_tokens": 50, "completion_tokens": 200, "total_tokens": 250}}
BODY = json.dumps(ANSWER).encode()
RESPONSE = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(BODY), BODY)


def _serve(listener: socket.socket, delay: float) -> None:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                if length := re.search(rb"content-length: (\d+)", head.lower()):
                    await reader.readexactly(int(length[1]))
                    await asyncio.sleep(delay)
                writer.write(RESPONSE)

    async def forever() -> None:
        await (await asyncio.start_server(answer, sock=listener, backlog=1024)).serve_forever()

    asyncio.run(forever())


@contextmanager
def serving(delay: float) -> Iterator[None]:
    """In a process of its own, at OPENAI_BASE_URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=(listener, delay), daemon=True)
        process.start()
        os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        os.environ["OPENAI_API_KEY"] = "none"
        yield
        process.terminate()
