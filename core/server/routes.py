"""The routes."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from llmkit.core.engine.asynchronous import AsyncEngine
from llmkit.core.errors import InputTooLongError
from llmkit.core.jobs.job import Job
from llmkit.core.server.events import Draft, events
from llmkit.core.server.failures import RefusalError, json_response
from llmkit.core.server.job_models import PREFIX, run_job
from llmkit.core.server.protocols.adapter import Body, Writer
from llmkit.core.server.protocols.chat import ChatBody
from llmkit.core.server.protocols.completions import CompletionBody
from llmkit.core.server.protocols.embeddings import EmbeddingBody, embed
from llmkit.core.server.protocols.messages import MessagesBody
from llmkit.core.server.protocols.responses import ResponsesBody
from llmkit.core.server.replies import generate

_PROTOCOLS: dict[str, type[Body]] = {
    "/v1/chat/completions": ChatBody,
    "/v1/completions": CompletionBody,
    "/v1/responses": ResponsesBody,
    "/v1/messages": MessagesBody,
}


class Routes:
    def __init__(
        self, engine: AsyncEngine, model: str, embedding_models: Sequence[str], jobs: Mapping[str, Job[Any]]
    ) -> None:
        """The first of `embedding_models` is the engine's own."""
        self._engine, self._model, self._embedding_models, self._jobs = engine, model, embedding_models, jobs
        started = int(time.time())
        self._listed = {
            name: {"id": name, "object": "model", "created": started, "owned_by": "llmkit"}
            for name in (model, *jobs, *embedding_models)
        }

    def app(self) -> Starlette:
        routes = [
            Route("/health", self._health),
            Route("/v1/models", self._models),
            Route("/v1/models/{name:path}", self._one_model),
            *(Route(path, partial(self._answer, kind), methods=["POST"]) for path, kind in _PROTOCOLS.items()),
            Route("/v1/responses/input_tokens", partial(self._count, ResponsesBody), methods=["POST"]),
            Route("/v1/messages/count_tokens", partial(self._count, MessagesBody), methods=["POST"]),
            Route("/v1/embeddings", self._embed, methods=["POST"]),
        ]
        handlers = {HTTPException: _no_route, RefusalError: _failure, Exception: _failure}
        return Starlette(routes=routes, exception_handlers=handlers)

    async def _health(self, request: Request) -> Response:
        return json_response({"status": "ok", "loaded": bool(self._engine.engine.loaded)})

    async def _models(self, request: Request) -> Response:
        return json_response({"object": "list", "data": list(self._listed.values())})

    async def _one_model(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in self._listed:
            raise _unknown(name)
        return json_response(self._listed[name])

    async def _embed(self, request: Request) -> Response:
        body = EmbeddingBody.parse(request.state.body)
        if not self._embedding_models:
            raise RefusalError("this server was started without an embedding model; see --embedding-model", status=404)
        return json_response(await embed(self._engine, body, self._embedding_models[0], request.state.cleanup))

    async def _answer(self, kind: type[Body], request: Request) -> Response:
        body = kind.parse(request.state.body)
        order, cleanup = body.order(), request.state.cleanup
        if name := self._job_name(body.model):
            rounds = await run_job(self._engine.engine, self._jobs[name], order, cleanup)
        else:
            rounds = await generate(self._engine, order, cleanup, is_streamed=body.stream)
        writer = body.writer(name or self._model)
        if body.stream:
            headers = {"Cache-Control": "no-cache"}
            return StreamingResponse(_streamed(writer, rounds), headers=headers, media_type="text/event-stream")
        (drafts,) = [each async for each in rounds]
        return json_response(writer.whole(drafts))

    async def _count(self, kind: type[Body], request: Request) -> Response:
        (prompt,) = kind.parse(request.state.body).order().prompts
        try:
            count = len(await asyncio.to_thread(self._engine.engine.encode, prompt))
        except InputTooLongError as error:  # A client counts to learn how much it must cut.
            count = error.tokens
        named = {"object": "response.input_tokens"} if kind is ResponsesBody else {}
        return json_response({**named, "input_tokens": count})

    def _job_name(self, model: str) -> str | None:
        """A misspelt one is an error, since the model would answer the dictation that it was meant to clean."""
        wanted = model.strip().casefold()
        name = model if model in self._jobs else next((each for each in self._jobs if each.casefold() == wanted), None)
        if not name and wanted.startswith(PREFIX):
            raise _unknown(model)
        return name


async def _streamed(writer: Writer, rounds: AsyncIterator[Sequence[Draft]]) -> AsyncIterator[bytes]:
    try:
        async for news in events(rounds):
            if written := b"".join(part for event in news for part in writer.streamed(event)):
                yield written
    except Exception as error:
        yield writer.failed(RefusalError.of(error))
    yield writer.ending()


def _unknown(name: str) -> RefusalError:
    return RefusalError(
        f"there is no model '{name[:80]}'; see /v1/models", status=404, param="model", code="model_not_found"
    )


async def _failure(request: Request, error: Exception) -> Response:
    return RefusalError.of(error).response(request.url.path)


async def _no_route(request: Request, error: Any) -> Response:
    message = (
        f"there is no route {request.method} {request.url.path[:80]}; "
        f"POST to {', '.join(_PROTOCOLS)} or /v1/embeddings, or GET /v1/models"
    )
    return RefusalError(message, status=error.status_code, headers=error.headers).response(request.url.path)
