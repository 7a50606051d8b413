"""An order's requests in the engine, and what of each reply may be shown so far."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import cast

from llmkit.core.engine.asynchronous import AsyncEngine
from llmkit.core.engine.engine import Engine
from llmkit.core.engine.generation import Generation
from llmkit.core.engine.ticket import Ticket
from llmkit.core.errors import CancelledError, IncompleteOutputError
from llmkit.core.models import recommended
from llmkit.core.request import Completion, Request
from llmkit.core.server.events import Draft
from llmkit.core.server.order import Order


async def generate(
    engine: AsyncEngine, order: Order, cleanup: AsyncExitStack, *, is_streamed: bool
) -> AsyncIterator[Sequence[Draft]]:
    """A request that cannot run is refused here, before the first draft. `cleanup` cancels what is unfinished."""
    requests, opener, echoes = await asyncio.to_thread(_prepared, engine.engine, order)
    replies = []
    for request, echo in zip(requests, echoes, strict=True):
        ticket = await engine.submit(request)
        cleanup.callback(engine._cancel, ticket)
        replies.append(_Reply(request, ticket, opener, echo, order.one_call_only))
    return _rounds(engine, replies, is_streamed=is_streamed)


def _prepared(engine: Engine, order: Order) -> tuple[list[Request], str, list[str]]:
    """The requests, what opens a tool call, and the text before each reply. This may load the model."""
    loaded, first = engine._model(), order.prompts[0]
    will_think = first.think and loaded.builder.encoder.can_think
    requests = order.requests({} if will_think else recommended.for_chat(loaded.header, loaded.stored.repo))

    def echo(request: Request) -> str:
        prompt = request.prompt
        return prompt if isinstance(prompt, str) else engine.tokenizer.decode(cast(Sequence[int], prompt))

    opener = engine.template.call_opener if first.tools else ""
    return requests, opener, [echo(request) if order.echo else "" for request in requests]


async def _rounds(engine: AsyncEngine, replies: list["_Reply"], *, is_streamed: bool) -> AsyncIterator[Sequence[Draft]]:
    while not all(reply.ticket.done for reply in replies):
        if is_streamed:
            yield [await reply.draft() for reply in replies]
        await engine._step()
    yield [await reply.draft() for reply in replies]


class _Reply:
    def __init__(
        self, request: Request, ticket: Ticket[Completion], opener: str, echo: str, one_call_only: bool
    ) -> None:
        self.ticket = ticket
        self._request, self._opener, self._echo, self._one_call_only = request, opener, echo, one_call_only
        self._generation = cast(Generation, ticket._sequences[0])
        self._final: Completion | None = None

    async def draft(self) -> Draft:
        if self.ticket.done and not self._final:
            # Checking a reply against its schema can take seconds.
            self._final = await asyncio.to_thread(self._result) if self._request.is_structured else self._result()
        reply = self._final or self._unfinished()
        shown, generation = replace(reply, text=self._echo + reply.text), self._generation
        return Draft(shown, bool(self._final), generation.reply.stop, generation.thought_tokens)

    def _result(self) -> Completion:
        if self.ticket._is_cancelled:
            raise CancelledError("the request was cancelled before its reply ended; send it again")
        try:
            reply = self.ticket.result()
        except IncompleteOutputError:
            # The protocol reports a reply that ran out of tokens as such, even if it is half of a JSON value.
            reply = self._generation.so_far()
            if reply.finish_reason not in ("max_tokens", "context_full"):
                raise
            return self._unfinished() if self._request.tools else reply
        return replace(reply, tool_calls=reply.tool_calls[:1]) if self._one_call_only else reply

    def _unfinished(self) -> Completion:
        """Structured text is shown only once it has been checked. Prose before a tool call is free text."""
        reply = self._generation.so_far()
        if self._request.tools and not self._request.require_tool and self._request.schema is None:
            prose = reply.text.partition(self._opener)[0]
            held = max(size for size in range(len(self._opener)) if prose.endswith(self._opener[:size]))
            return replace(reply, text=prose[: len(prose) - held].strip(), logprobs=())
        return replace(reply, text="", logprobs=()) if self._request.is_structured else reply
