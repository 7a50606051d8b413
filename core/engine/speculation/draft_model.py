"""A small model that guesses the large one's next tokens."""

import time
from pathlib import Path

from llmkit.core.engine.sequence import common_length
from llmkit.core.engine.speculation.speculator import Guess, Speculator
from llmkit.core.errors import UsageError
from llmkit.core.native.backend import Chunk
from llmkit.core.native.context import Context
from llmkit.core.native.model import Model
from llmkit.core.native.tokenizer import Tokenizer
from llmkit.core.plan.params import MIN_CONTEXT, Params

_FIRST_RETRY_STEPS = 32
_READING_STEPS = 0.05  # About what it takes to catch up on one token, in steps of the large model.


class DraftModel:
    kind = "model"

    def __init__(self, path: Path, params: Params, target: Tokenizer, relative_size: float) -> None:
        self._model = Model(path, params.gpu_layers)
        own = self._model.tokenizer
        self._vocabulary = min(own.size, target.size)
        if self._model.recurrent or any(own.piece(t) != target.piece(t) for t in range(0, self._vocabulary, 97)):
            cause = "cannot rewind" if self._model.recurrent else "has another vocabulary"
            self._model.close()
            raise UsageError(
                f"the draft model {path.name} {cause}; leave out --draft, or choose one of the same family"
            )
        self._context = Context(self._model, params)
        self._max_tokens = params.max_ctx_size
        self._tokens: list[int] = []
        self._cost = relative_size
        self._idle_steps, self._retry_steps = 0, _FIRST_RETRY_STEPS

    def guess(self, tokens: list[int], most: int, speculator: Speculator) -> list[Guess]:
        """As many guesses as repay their own time. While none would, one is still made, ever more rarely."""
        (count,) = speculator.lengths([[Guess(0, self.kind)] * most], 1, most, self._cost)
        self._idle_steps = 0 if count else self._idle_steps + 1
        if is_retry := self._idle_steps >= self._retry_steps and speculator.credit > self._idle_steps * _READING_STEPS:
            count, self._idle_steps, self._retry_steps = 1, 0, 2 * self._retry_steps
        if len(tokens) + count > self._max_tokens or max(tokens) >= self._vocabulary:
            return []
        guessed: list[int] = []
        for _ in range(count):
            started = time.perf_counter()
            guessed.append(self._next_token(tokens + guessed))
            steps = speculator.cost.in_steps(time.perf_counter() - started)
            if len(guessed) > 1 and steps:
                self._cost += 0.2 * (steps - self._cost)
            # Reading a new prompt is the price of asking for a draft model, as loading it is.
            speculator.credit -= steps if is_retry else self._cost
        return [Guess(token, self.kind) for token in guessed]

    def close(self) -> None:
        self._context.close()
        self._model.close()

    def _next_token(self, tokens: list[int]) -> int:
        context = self._context
        if len(tokens) > context.capacity:
            context.prepare(max(MIN_CONTEXT, 1 << len(tokens).bit_length()), 0)
        kept = min(common_length(self._tokens, tokens), len(tokens) - 1)
        kept = kept if context.can_rewind(0, kept) else 0
        context.trim(0, kept)
        for start in range(kept, len(tokens), context.batch_tokens):
            rows = context.decode([Chunk(0, start, tokens[start : start + context.batch_tokens], 1)], bool)
        self._tokens = tokens
        return int(rows[0][: self._vocabulary].argmax())
