"""Adding guesses to a step's batch, and learning from what became of them."""

import time
from dataclasses import replace

from llmkit.core.engine.draft_model import DraftModel
from llmkit.core.engine.sequence import Sequence
from llmkit.core.engine.speculation import MOST_GUESSES, Guess, Speculator
from llmkit.core.native.backend import Backend, Chunk

_MOST_TOKENS = 64  # In a larger step every token costs the same, so a guess can only lose.
_PADDING = Guess(0, "")  # A few more tokens can make a step cheaper, even if they are wrong.


class Drafting:
    def __init__(self, backend: Backend, model: DraftModel | None = None) -> None:
        self._backend = backend
        self._model = model
        self._speculator = Speculator(backend.step_cost)
        self._drafts: list[tuple[Sequence, int, list[Guess]]] = []
        self._step = (0, 0.0, 0.0)

    def extend(self, sequences: list[Sequence], chunks: list[Chunk]) -> list[Chunk]:
        tokens, reads = sum(len(chunk.tokens) for chunk in chunks), sum(chunk.reads for chunk in chunks)
        room = min(_MOST_TOKENS - tokens, self._backend.batch_tokens - tokens, self._backend.batch_reads - reads)
        pairs = list(zip(sequences, chunks, strict=True))
        drafts = [self._draft(s, room, alone=tokens == 1) if chunk.reads and room > 0 else [] for s, chunk in pairs]
        lengths = self._speculator.lengths(drafts, tokens, max(0, room))
        self._drafts = [(s, len(s.tokens), draft) for s, draft in zip(sequences, drafts, strict=True)]
        self._step = (tokens + sum(lengths), self._backend.step_cost(4), time.perf_counter())
        return [
            replace(chunk, tokens=[*chunk.tokens, *(guess.token for guess in draft[:n])], reads=chunk.reads + n)
            for chunk, draft, n in zip(chunks, drafts, lengths, strict=True)
        ]

    def learn(self) -> None:
        tokens, cost, started = self._step
        if cost != self._backend.step_cost(4):  # The weights were repacked, so the times measured no longer hold.
            self._speculator.forget_steps()
        elif 0 < tokens <= _MOST_TOKENS:
            self._speculator.record_step(tokens, time.perf_counter() - started)
        for sequence, length, draft in self._drafts:
            for guess, token in zip(draft, sequence.tokens[length:], strict=False):
                self._speculator.record_guess(guess.kind, guess.token == token)
                if guess.token != token:
                    break
        self._drafts, self._step = [], (0, self._backend.step_cost(4), 0.0)

    def _draft(self, sequence: Sequence, room: int, *, alone: bool) -> list[Guess]:
        if (most := min(room, MOST_GUESSES, sequence.room_for_guesses())) <= 0:
            return []
        draft = sequence.guess(most)
        if (
            self._model
            and alone
            and (not draft or self._speculator.chance(draft[0].kind) < self._speculator.chance("model"))
        ):
            draft = self._model.guess(sequence.tokens, most, self._speculator) or draft
        return [*draft, *[_PADDING] * 3][:most]
