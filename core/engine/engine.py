"""The engine handle. It has no thread of its own: whoever waits for a result takes the steps, for everyone."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack, overload

from llmkit.core.engine.sequence import Sequence as Work
from llmkit.core.engine.ticket import Ticket
from llmkit.core.interrupts import deferred_interrupt
from llmkit.core.models.pull import ModelName, locate
from llmkit.core.notices import OnProgress, ignore_progress
from llmkit.core.plan.options import EngineOptions
from llmkit.core.request import Completion, Prompt, Request, RequestOptions, Score, ScoreRequest

if TYPE_CHECKING:
    from llmkit.core.engine.loaded import LoadedModel
    from llmkit.core.native.tokenizer import Tokenizer
    from llmkit.core.plan.planner import Params

T = TypeVar("T")
TokenSink = Callable[[Ticket[Completion], int, str], None]
"""Receives the request, the token's id, and the text that became final with it, which may be empty."""


class Engine:
    """One model, loaded on first use and pulled if need be, that batches all the requests it is given."""

    def __init__(
        self,
        model: ModelName = None,
        options: EngineOptions | None = None,
        *,
        offline: bool = False,
        chat_template: str | None = None,
        on_progress: OnProgress = ignore_progress,
    ) -> None:
        self.on_token: TokenSink | None = None
        self._name = model
        self._options = options or EngineOptions()
        self._offline = offline
        self._chat_template = chat_template
        self._on_progress = on_progress
        self._loaded: LoadedModel | None = None
        self._submit_lock = threading.RLock()
        self._step_lock = threading.RLock()
        self._tickets: dict[int, Ticket[Any]] = {}
        self._inbox: deque[Work] = deque()
        self._tokens: deque[tuple[Ticket[Completion], int, str]] = deque()
        self._has_cancelled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def tokenizer(self) -> "Tokenizer":
        return self._model().model.tokenizer

    @property
    def params(self) -> "Params":
        """The launch numbers that the planner chose."""
        return self._model().params

    def count_tokens(self, request: Request | ScoreRequest) -> int:
        """The length of a request's whole prompt, with the chat template and any schema."""
        with self._submit_lock:
            return len(self._model().encode(request).tokens)

    def load(self) -> None:
        self._model()

    def close(self) -> None:
        """Cancel what is unfinished and free the model. Using the engine again loads it again."""
        with self._step_lock, self._submit_lock, deferred_interrupt():
            for ticket in list(self._tickets.values()):
                self.cancel(ticket)
            if self._loaded:
                self._loaded.close()
                self._loaded = None

    def generate(self, prompt: Prompt, **options: Unpack[RequestOptions]) -> Completion:
        return self.wait(self.submit(Request(prompt, **options)))

    def stream(self, prompt: Prompt, **options: Unpack[RequestOptions]) -> "Stream":
        request = Request(prompt, **options)
        return Stream(self, self.submit(request), structured=request.grammar is not None or request.schema is not None)

    def score(
        self,
        prompt: Prompt,
        continuations: Sequence[str | Sequence[int]],
        *,
        system: str | None = None,
        raw: bool = False,
        reply_start: str = "",
    ) -> list[Score]:
        return self.wait(
            self.submit(ScoreRequest(prompt, continuations, system=system, raw=raw, reply_start=reply_start))
        )

    @overload
    def submit(self, request: Request, *, follows: Ticket[Any] | None = None) -> Ticket[Completion]: ...
    @overload
    def submit(self, request: ScoreRequest, *, follows: Ticket[Any] | None = None) -> Ticket[list[Score]]: ...

    def submit(self, request: Request | ScoreRequest, *, follows: Ticket[Any] | None = None) -> Ticket[Any]:
        """Queue a request. One that cannot run (too long, a bad grammar) is refused here, before any inference.

        One that `follows` an earlier request takes that one's place in the queue, while its prompt is still cached.
        """
        with self._submit_lock:
            loaded = self._model()
            ticket: Ticket[Any]
            with deferred_interrupt():
                if isinstance(request, ScoreRequest):
                    scoring = loaded.scoring(request)
                    work, ticket = scoring.branches, Ticket(scoring.branches, scoring.scores)
                else:
                    generation, result = loaded.generation(request)
                    work, ticket = [generation], Ticket([generation], result, lambda: generation.reply.text)
                    generation.on_token = lambda token, text: self._tokens.append((ticket, token, text))
            for sequence in work:
                sequence.place = (follows or ticket).id
            if not ticket.done:
                self._tickets[ticket.id] = ticket
                self._inbox.extend(work)
            return ticket

    def step(self) -> bool:
        """Decode one batch, and return whether there is more to do."""
        with self._step_lock:
            if not self._loaded:
                return False
            with deferred_interrupt() as interrupted:
                self._update_queue()
                self._loaded.scheduler.step(interrupted)
                self._update_queue()
            while self._tokens:
                event = self._tokens.popleft()
                if self.on_token:
                    self.on_token(*event)
            return bool(self._tickets)

    def run_all(self) -> None:
        while self.step():
            pass

    def wait(self, ticket: Ticket[T]) -> T:
        """Take steps until this request is done. If that is interrupted, the request is cancelled."""
        try:
            while not ticket.done and self.step():
                pass
        finally:
            self.cancel(ticket)
        return ticket.result()

    def cancel(self, ticket: Ticket[Any]) -> None:
        """End a request and free its slot: at once, or when the step that another thread is taking has ended."""
        if ticket.done:
            return
        ticket._cancel()
        self._has_cancelled = True
        if self._step_lock.acquire(blocking=False):
            try:
                self._update_queue()
            finally:
                self._step_lock.release()

    def _update_queue(self) -> None:
        if not self._loaded:
            return
        with self._submit_lock:
            while self._inbox:
                self._loaded.scheduler.add(self._inbox.popleft())
            if self._has_cancelled:
                self._has_cancelled = False
                self._loaded.scheduler.drop_cancelled()
            self._tickets = {number: ticket for number, ticket in self._tickets.items() if not ticket.done}

    def _model(self) -> "LoadedModel":
        with self._submit_lock:
            if not self._loaded:
                path = locate(self._name, offline=self._offline, on_progress=self._on_progress)
                from llmkit.core.engine.loaded import LoadedModel

                self._loaded = LoadedModel(path, self._options, self._chat_template)
            return self._loaded


class Stream:
    """A reply's text, piece by piece. Structured output comes as one piece, once it has been validated."""

    def __init__(self, engine: Engine, ticket: Ticket[Completion], structured: bool) -> None:
        self._engine = engine
        self._ticket = ticket
        self._structured = structured
        self._given = 0

    def __iter__(self) -> Generator[str, None, None]:
        try:
            while not self._ticket.done and self._engine.step():
                if not self._structured:
                    yield from self._news(self._ticket.text)
            yield from self._news(self.completion.text)
        finally:
            self.close()

    @property
    def completion(self) -> Completion:
        """The whole reply; reading it finishes the request."""
        return self._engine.wait(self._ticket)

    def close(self) -> None:
        self._engine.cancel(self._ticket)

    def _news(self, text: str) -> list[str]:
        piece, self._given = text[self._given :], len(text)
        return [piece] if piece else []
