"""Starting and stopping the server."""

import asyncio
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from starlette.middleware.cors import CORSMiddleware

from llmkit.core.engine.asynchronous import AsyncEngine
from llmkit.core.engine.engine import EMBEDDING_MODEL, MULTILINGUAL_MODEL, Engine
from llmkit.core.errors import ModelError, UsageError
from llmkit.core.models.pull import ModelName, locate
from llmkit.core.models.store import StoredModel
from llmkit.core.notices import OnProgress, ignore_progress, log
from llmkit.core.request import Request
from llmkit.core.sampling import Sampling
from llmkit.core.server.access import Access, OriginNotice, is_loopback
from llmkit.core.server.connection import Connection
from llmkit.core.server.gate import Gate
from llmkit.core.server.job_models import job_models
from llmkit.core.server.routes import Routes

_WARM_UP_REPLIES, _WARM_UP_REPLY_TOKENS = 16, 192
_SPARE_THREADS = 8


def serve(
    model: ModelName = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8080,
    api_key: str | None = None,
    allow_origins: Sequence[str] = (),
    idle_seconds: float | None = None,
    max_requests: int = 128,
    dictionary: str = "",
    embedding_model: ModelName = EMBEDDING_MODEL,
    offline: bool = False,
    on_progress: OnProgress = ignore_progress,
    on_ready: Callable[[str], None] = lambda url: None,
    **engine_arguments: Any,
) -> None:
    """Answer requests until SIGTERM or Ctrl-C, and then finish those that are running.

    The models are pulled first, so that no request can start a download. `on_ready` is given the base URL.
    """
    if not api_key and (not is_loopback(host) or "*" in allow_origins):
        opening = "--allow-origin '*' admits every web page" if is_loopback(host) else f"others can reach '{host}'"
        raise UsageError(f"{opening}, so it needs an API key; give --api-key-file, or set LLMKIT_API_KEY")
    access = Access(api_key, [origin.rstrip("/") for origin in allow_origins])
    with _bound(host, port) as listener:
        stored, jobs = locate(model, offline=offline, on_progress=on_progress), job_models(dictionary)
        embedders = _embedding_models(embedding_model, offline, on_progress)
        name = model or (stored.path if stored.source == "file" else stored.reference)
        embedder = embedding_model if embedders else None
        with Engine(name, offline=True, fair=True, embedding_model=embedder, **engine_arguments) as engine:
            _warm_up(engine)
            shared = AsyncEngine(engine)
            routes = Routes(shared, stored.name, [each.name for each in embedders], jobs)
            gate = Gate(routes.app(), access, max_requests)
            with _ending_gently():
                on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/v1")
                asyncio.run(_run(gate, access, listener, shared, idle_seconds, max_requests))


def _warm_up(engine: Engine) -> None:
    """Begin a burst of replies, so that the first real one need not wait for memory or for repacking."""
    sampling = Sampling(max_tokens=_WARM_UP_REPLY_TOKENS)
    tickets = [engine.submit(Request([0], sampling=sampling)) for _ in range(_WARM_UP_REPLIES)]
    engine.step()
    for ticket in tickets:
        engine.cancel(ticket)


async def _run(
    gate: Gate, access: Access, listener: socket.socket, engine: AsyncEngine, idle_seconds: float | None, requests: int
) -> None:
    # Each job has a thread while it runs, and the steps must never wait for one.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2 * requests + _SPARE_THREADS))
    app = CORSMiddleware(gate, access.origins, ["GET", "POST"], ["*"], allow_private_network=True)
    config = uvicorn.Config(
        OriginNotice(app, access),
        http=Connection,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="critical",
        access_log=False,
    )
    unloading = asyncio.create_task(gate.when_idle(idle_seconds, engine.unload)) if idle_seconds else None
    try:
        await uvicorn.Server(config).serve([listener])
    finally:
        if unloading:
            unloading.cancel()


@contextmanager
def _bound(host: str, port: int) -> Iterator[socket.socket]:
    """Before the model is loaded, so that a port that is taken is reported at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise UsageError(f"cannot listen on {host}:{port}: {cause}; choose another --host or --port") from error
    with listener:
        # Accepted connections inherit this. Without it, a token can wait 40 ms for the one before it to be confirmed.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield listener


@contextmanager
def _ending_gently() -> Iterator[None]:
    """uvicorn raises SIGTERM again once it has finished, which would end the process with the model still loaded."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def leave(number: int, frame: object) -> None:
        raise _TerminatedError

    previous = signal.signal(signal.SIGTERM, leave)
    try:
        with suppress(_TerminatedError):
            yield
    finally:
        signal.signal(signal.SIGTERM, previous)


class _TerminatedError(SystemExit):
    """asyncio lets only this kind of exception, and KeyboardInterrupt, out of its loop at once."""


def _embedding_models(name: ModelName, offline: bool, on_progress: OnProgress) -> list[StoredModel]:
    """The multilingual one is large, so it is served only if it has been pulled."""
    found = []
    try:
        found += [locate(name, offline=offline, on_progress=on_progress)] if name else []
    except ModelError as error:
        if name != EMBEDDING_MODEL:
            raise
        log.warning("going on without the embedding model: %s", error)
    if found and name == EMBEDDING_MODEL:
        with suppress(ModelError):
            found.append(locate(MULTILINGUAL_MODEL, offline=True))
    return found
