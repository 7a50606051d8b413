"""The engine for asyncio. All that can take time runs in a worker thread, one step for all the waiting tasks."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from typing import Any, Self, TypeVar, Unpack, overload

from llmkit.core.engine.engine import Engine
from llmkit.core.engine.stream import Stream
from llmkit.core.engine.ticket import Ticket
from llmkit.core.models.pull import ModelName
from llmkit.core.request import Completion, EmbedRequest, Prompt, Request, RequestOptions, Score, ScoreRequest, Vector

T = TypeVar("T")


class AsyncEngine:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._stepping: asyncio.Future[bool] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def load(self, model: ModelName = None, *, on_percent: Callable[[int], None] = lambda percent: None) -> None:
        """`on_percent` is called on the event loop."""
        loop = asyncio.get_running_loop()

        def report(percent: int) -> None:
            loop.call_soon_threadsafe(on_percent, percent)

        await asyncio.to_thread(self.engine.load, model, on_percent=report)

    async def unload(self) -> None:
        await asyncio.to_thread(self.engine.unload)

    async def close(self) -> None:
        await asyncio.to_thread(self.engine.close)

    async def generate(self, prompt: Prompt, **options: Unpack[RequestOptions]) -> Completion:
        return await self.wait(await self.submit(Request(prompt, **options)))

    async def stream(self, prompt: Prompt, **options: Unpack[RequestOptions]) -> AsyncGenerator[str, None]:
        request = Request(prompt, **options)
        stream = Stream(self.engine, await self.submit(request), structured=request.is_structured)
        try:
            while True:
                is_done = stream.ticket.done
                for piece in stream._new_pieces():
                    yield piece
                if is_done:
                    return
                await self._step()
        finally:
            self._cancel(stream.ticket)

    @overload
    async def submit(self, request: Request, *, follows: Ticket[Any] | None = None) -> Ticket[Completion]: ...
    @overload
    async def submit(self, request: ScoreRequest, *, follows: Ticket[Any] | None = None) -> Ticket[list[Score]]: ...
    @overload
    async def submit(self, request: EmbedRequest, *, follows: Ticket[Any] | None = None) -> Ticket[Vector]: ...

    async def submit(self, request: Any, *, follows: Ticket[Any] | None = None) -> Ticket[Any]:
        submitting = asyncio.ensure_future(asyncio.to_thread(self.engine.submit, request, follows=follows))
        try:
            return await asyncio.shield(submitting)
        except asyncio.CancelledError:
            submitting.add_done_callback(self._cancel_submitted)
            raise

    async def wait(self, ticket: Ticket[T]) -> T:
        try:
            while not ticket.done:
                await self._step()
        finally:
            self._cancel(ticket)
        return ticket.result()

    async def _step(self) -> None:
        if not self._stepping or self._stepping.done():
            self._stepping = asyncio.ensure_future(asyncio.to_thread(self.engine.step))
        await asyncio.shield(self._stepping)

    def _cancel_submitted(self, submitting: asyncio.Future[Any]) -> None:
        if not submitting.cancelled() and not submitting.exception():
            self._cancel(submitting.result())

    def _cancel(self, ticket: Ticket[Any]) -> None:
        """The request is marked at once. Freeing its slot takes locks, which the event loop must not wait for."""
        if not ticket.done:
            self.engine._mark_cancelled(ticket)
            asyncio.get_running_loop().run_in_executor(None, self.engine.cancel, ticket)
