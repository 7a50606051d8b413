"""`llmkit serve` and llama-server on loopback, behind one client."""

import json
import socket
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPResponse
from tempfile import TemporaryFile
from typing import Literal

from benchmarks.command_line import BenchmarkError
from benchmarks.races.commands import failure, in_background, llmkit_command
from benchmarks.races.race import WARM_UP, Timed, Track, timed

_LOOPBACK = "127.0.0.1"
_TOKENS_A_SLOT = 1024
_PATIENCE_SECONDS = 1800

Turn = tuple[Literal["system", "user", "assistant"], str]
"""The role and the text of a message that comes before the record."""


@dataclass(frozen=True)
class Server:
    name: str
    port: int

    def is_ready(self) -> bool:
        with closing(HTTPConnection(_LOOPBACK, self.port, timeout=5)) as connection:
            try:
                connection.request("GET", "/health")
                return connection.getresponse().status == 200
            except OSError:
                return False

    @contextmanager
    def chat(self, turns: Sequence[Turn], text: str, **options: object) -> Iterator[HTTPResponse]:
        messages = [{"role": role, "content": content} for role, content in (*turns, ("user", text))]
        body = json.dumps({"messages": messages, "temperature": 0} | options)
        with closing(HTTPConnection(_LOOPBACK, self.port, timeout=_PATIENCE_SECONDS)) as connection:
            try:
                connection.request("POST", "/v1/chat/completions", body, {"Content-Type": "application/json"})
                if (response := connection.getresponse()).status != 200:
                    reason = " ".join(response.read().decode(errors="replace").split())
                    raise BenchmarkError(f"{self.name} refused a request ({reason}); check its version and its flags")
                yield response
            except (OSError, HTTPException) as error:
                raise BenchmarkError(f"{self.name} stopped answering ({error}); try fewer slots or clients") from error

    def warm_batch(
        self, turns: Sequence[Turn], texts: Sequence[str], clients: int, **options: object
    ) -> Timed[list[str]]:
        """The reply to each text. The clock starts once each client has had a reply, so that every slot is warm."""

        def reply(text: str, **overrides: object) -> str:
            with self.chat(turns, text, **options | overrides) as response:
                return str(json.load(response)["choices"][0]["message"]["content"] or "")

        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(lambda text: reply(text, max_tokens=2), [WARM_UP] * clients))
            return timed(lambda: list(pool.map(reply, texts)))


def our_server(track: Track, *flags: str) -> AbstractContextManager[Server]:
    return _serving("llmkit serve", llmkit_command(track, "serve", "--max-requests", str(2 * track.clients), *flags))


def peer_server(track: Track, slots: int) -> AbstractContextManager[Server]:
    """llmkit does not think unless it is asked to, so neither may the peer."""
    sizes = ["-tb", str(track.params.threads_batch), "-np", str(slots), "-c", str(slots * _TOKENS_A_SLOT)]
    flags = [*sizes, "--cache-prompt", "--reasoning", "off", *track.server_flags]
    return _serving("llama-server", [*track.peer_command("llama-server"), *flags])


def peer_batch(track: Track, turns: Sequence[Turn], texts: Sequence[str], **options: object) -> Timed[list[str]]:
    """With a client for each slot. A fresh server has no record of an earlier round in its cache."""
    with peer_server(track, track.slots) as server:
        return server.warm_batch(turns, texts, track.slots, **options)


@contextmanager
def _serving(name: str, command: list[str]) -> Iterator[Server]:
    with socket.create_server((_LOOPBACK, 0)) as free:
        server = Server(name, free.getsockname()[1])
    command = [*command, "--host", _LOOPBACK, "--port", str(server.port)]
    with TemporaryFile() as log, in_background(command, log) as process:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not server.is_ready():
            if process.poll() is not None or time.monotonic() > deadline:
                log.seek(0)
                raise failure(command, log.read().decode(errors="replace"))
            time.sleep(0.1)
        yield server
