"""The embedding model in memory, and the texts that wait for it. Each step embeds one batch of them."""

from collections import deque
from collections.abc import Sequence

from llmkit.core.engine.sequence import TokenSequence
from llmkit.core.engine.ticket import Ticket
from llmkit.core.errors import CancelledError, InferenceError, ModelError
from llmkit.core.language.lexicon import has_foreign_script
from llmkit.core.machine.load import LoadWatch
from llmkit.core.machine.probe import probe_machine
from llmkit.core.models.store import StoredModel
from llmkit.core.native.embedder import WINDOW_TOKENS, Embedder, pooled
from llmkit.core.notices import log
from llmkit.core.plan.embedding import plan_embedding
from llmkit.core.plan.header import read_header
from llmkit.core.plan.options import EngineOptions
from llmkit.core.request import Vector
from llmkit.core.settings import load_settings

# A model for one language has about 30,000 tokens, and one for many has 100,000 or more.
_LEAST_MULTILINGUAL_VOCABULARY = 60_000


class _Window(TokenSequence):
    def __init__(self, tokens: list[int]) -> None:
        super().__init__(tokens, read_from=0, context_size=WINDOW_TOKENS)

    def consume(self, logits: Vector) -> bool:
        """The row of an embedding model is the window's vector."""
        self.vector = logits
        return True


class EmbeddingQueue:
    def __init__(self, stored: StoredModel, options: EngineOptions) -> None:
        load = None if options.threads else LoadWatch()
        header = read_header(stored.path)
        if header.metadata.get(f"{header.architecture}.attention.causal") is not False:
            raise ModelError(f"{stored.reference} writes text and makes no embeddings; choose one such as minilm")
        self._params = plan_embedding(header, probe_machine(), options, load_settings())
        self._embedder = Embedder(stored.path, self._params, load)
        self._waiting: deque[TokenSequence] = deque()
        self._name = stored.reference
        self._warns_of_scripts = self._embedder.tokenizer.size < _LEAST_MULTILINGUAL_VOCABULARY

    def prepared(self, text: str | Sequence[int]) -> Ticket[Vector]:
        """Not yet queued."""
        if self._warns_of_scripts and isinstance(text, str) and not text.isascii() and has_foreign_script(text):
            self._warns_of_scripts = False
            log.warning(
                "%s was not made for the script of %r, so its vectors say little; use minilm-multilingual",
                self._name,
                text.strip()[:20],
            )
        windows = [_Window(tokens) for tokens in self._embedder.windows(text)]

        def result() -> Vector:
            if any(window.cancelled for window in windows):
                raise CancelledError("the embedding was cancelled, so it has no result")
            return pooled([window.tokens for window in windows], [window.vector for window in windows])

        return Ticket(list(windows), result)

    def add(self, window: TokenSequence) -> None:
        self._waiting.append(window)

    def step(self) -> None:
        batch: list[TokenSequence] = []
        room = self._params.batch_tokens
        while self._waiting and len(batch) < self._params.batch_windows:
            if batch and len(self._waiting[0].tokens) > room:
                break
            batch.append(self._waiting.popleft())
            room -= len(batch[-1].tokens)
        if not batch:
            return
        try:
            for window, vector in zip(batch, self._embedder.embed_windows([w.tokens for w in batch]), strict=True):
                window.consume(vector)
        except InferenceError as error:
            for window in batch:
                window.error = error
        for window in batch:
            window.state = "done"

    def drop_cancelled(self) -> None:
        for window in self._waiting:
            if window.cancelled:
                window.state = "done"
        self._waiting = deque(window for window in self._waiting if not window.cancelled)

    def close(self) -> None:
        self._embedder.close()
