"""Adding guesses to a step's batch, and learning from what became of them."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from llmkit.core.constraint import Logits
from llmkit.core.engine.sequence import TokenSequence
from llmkit.core.engine.speculation.draft_model import DraftModel
from llmkit.core.engine.speculation.speculator import MOST_GUESSES, Guess, Speculator
from llmkit.core.native.backend import LARGE_STEP_TOKENS, Backend, CacheFullError, Chunk

_PADDING = Guess(0, "")  # A few more tokens can make a step cheaper, even if they are wrong.


class _Draft(NamedTuple):
    sequence: TokenSequence
    start: int
    guesses: list[Guess]
    sent: int

    def added_to(self, chunk: Chunk) -> Chunk:
        if not self.sent:
            return chunk
        tokens = [*chunk.tokens, *(guess.token for guess in self.guesses[: self.sent])]
        return replace(chunk, tokens=tokens, reads=chunk.reads + self.sent)


class Drafting:
    def __init__(self, backend: Backend, model: DraftModel | None = None) -> None:
        self._backend = backend
        self._model = model
        self._speculator = Speculator(backend.step_cost)
        self._drafts: list[_Draft] = []
        self._needed_tokens = 0

    def decode(
        self, sequences: list[TokenSequence], chunks: list[Chunk], abort: Callable[[], bool]
    ) -> tuple[list[Chunk], list[Logits]]:
        """Decode the chunks with the guesses that are worth it, and return them as they were sent."""
        backend = self._backend
        tokens, reads = sum(len(chunk.tokens) for chunk in chunks), sum(chunk.reads for chunk in chunks)
        room = max(0, min(LARGE_STEP_TOKENS - tokens, backend.batch_tokens - tokens, backend.batch_reads - reads))
        pairs = zip(sequences, chunks, strict=True)
        guesses = [self._guess(sequence, room, alone=tokens == 1) if chunk.reads else [] for sequence, chunk in pairs]
        lengths = self._speculator.lengths(guesses, tokens, room)
        self._needed_tokens = tokens
        self._drafts = list(map(_Draft, sequences, [len(s.tokens) for s in sequences], guesses, lengths))
        try:
            return self._timed(chunks, abort)
        except CacheFullError:
            if not any(lengths):
                raise
        self._drafts = [draft._replace(sent=0) for draft in self._drafts]  # Guesses are the first thing to give up.
        return self._timed(chunks, abort)

    def learn(self) -> None:
        """Call it once the sequences have taken their logits."""
        saved = 0
        for sequence, start, guesses, sent in self._drafts:
            for at, (guess, token) in enumerate(zip(guesses, sequence.tokens[start:], strict=False)):
                self._speculator.record_guess(guess.kind, guess.token == token)
                if guess.token != token:
                    break
                saved += at < sent
        if self._drafts:
            self._speculator.settle(self._needed_tokens, sum(draft.sent for draft in self._drafts), saved)
        self._drafts = []

    def _timed(self, chunks: list[Chunk], abort: Callable[[], bool]) -> tuple[list[Chunk], list[Logits]]:
        extended = list(map(_Draft.added_to, self._drafts, chunks))
        started = time.perf_counter()
        rows = self._backend.decode(extended, abort)
        if (tokens := sum(len(chunk.tokens) for chunk in extended)) <= LARGE_STEP_TOKENS:
            self._speculator.cost.record(tokens, time.perf_counter() - started)
        return extended, rows

    def _guess(self, sequence: TokenSequence, room: int, *, alone: bool) -> list[Guess]:
        if (most := min(room, MOST_GUESSES, sequence.room_for_guesses())) <= 0:
            return []
        guesses, chance = sequence.guess(most), self._speculator.chance
        if self._model and alone and (not guesses or chance(guesses[0].kind) < chance(self._model.kind)):
            guesses = self._model.guess(sequence.tokens, most, self._speculator) or guesses
        return [*guesses, *[_PADDING] * 3][:most]
