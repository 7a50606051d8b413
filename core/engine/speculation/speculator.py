"""Adding draft tokens to a step, as many as give the most tokens in a unit of time.

Every position is still sampled from the model's own logits, and a draft token counts only if it equals that sample. So
speculation cannot change the distribution. A draft is compared with the sample even when it was not sent, which is
free; a source that has been wrong can so earn its place again without costing a step.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from llmkit.core.engine.sequence import TokenSequence
from llmkit.core.engine.speculation.acceptance import AcceptanceRates
from llmkit.core.engine.speculation.draft import DraftToken
from llmkit.core.engine.speculation.step_costs import StepCosts
from llmkit.core.native.backend import LARGE_STEP_TOKENS, Backend, Chunk, Row

_MAX_DRAFT_TOKENS = 15
_MIN_SPEED_UP = 1.02  # A smaller gain is within the error of the estimates.


class _Proposal(NamedTuple):
    sequence: TokenSequence
    start: int
    """The position of the draft's first token."""
    draft: list[DraftToken]


class Speculator:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._rates = AcceptanceRates()
        self._costs = StepCosts(backend.step_cost)
        self._unchecked: list[_Proposal] = []
        self._is_drafting = False

    def decode(
        self, sequences: Sequence[TokenSequence], chunks: Sequence[Chunk], abort: Callable[[], bool]
    ) -> tuple[list[Chunk], list[Row]]:
        """Decode each sequence's chunk with the draft tokens that are worth it. Return the chunks as they were sent."""
        room = self._room(chunks)
        drafts = [
            sequence.draft(min(room, _MAX_DRAFT_TOKENS)) if room and chunk.reads else []
            for sequence, chunk in zip(sequences, chunks, strict=True)
        ]
        lost_steps = 0.0 if self._is_drafting else self._backend.resize_cost
        lengths = draft_lengths(drafts, _count_tokens(chunks), room, self._rates, self._costs, lost_steps)
        self._is_drafting = any(lengths)
        sent = [_extended(chunk, draft[:length]) for chunk, draft, length in zip(chunks, drafts, lengths, strict=True)]
        started = time.perf_counter()
        rows = self._backend.decode(sent, abort)
        # Reading a prompt needs no logits and is cheaper for each token, so timing it would make drafts look cheap.
        if len(rows) == _count_tokens(sent):
            self._costs.record(_count_tokens(sent), time.perf_counter() - started)
        self._unchecked = [
            _Proposal(sequence, len(sequence.tokens), draft) for sequence, draft in zip(sequences, drafts, strict=True)
        ]
        return sent, rows

    def check_drafts(self) -> None:
        """Compare the last step's drafts with what the sequences then sampled."""
        for sequence, start, draft in self._unchecked:
            for drafted, sampled in zip(draft, sequence.tokens[start:], strict=False):
                self._rates.record(drafted.source, drafted.token == sampled)
                if drafted.token != sampled:
                    break
        self._unchecked = []

    def _room(self, chunks: Sequence[Chunk]) -> int:
        """How many draft tokens the step can take. In a large step each would cost as much as a sure one."""
        spare_tokens = min(LARGE_STEP_TOKENS, self._backend.batch_tokens) - _count_tokens(chunks)
        spare_reads = self._backend.batch_reads - sum(chunk.reads for chunk in chunks)
        return max(0, min(spare_tokens, spare_reads))


def draft_lengths(
    drafts: Sequence[Sequence[DraftToken]],
    tokens: int,
    room: int,
    rates: AcceptanceRates,
    costs: StepCosts,
    lost_steps: float = 0.0,
) -> list[int]:
    """How much of each draft to add to a step that has `tokens` already, and `room` for more.

    Adding any takes the time of `lost_steps` plain steps besides.
    """
    if tokens == 1 and costs.needs_timing(1):
        return [0] * len(drafts)  # Without a plain step to compare with, a run of drafts could lose time unnoticed.

    candidates = []
    for index, draft in enumerate(drafts):
        chance = 1.0
        for drafted in draft:
            chance *= rates.rate(drafted.source)  # It is accepted only if all before it are.
            candidates.append((chance, index))
    candidates.sort(reverse=True)

    expected_tokens = float(tokens)
    best_count, best_speed = 0, _MIN_SPEED_UP * tokens / costs.cost(tokens)
    for count, (chance, _) in enumerate(candidates[:room], start=1):
        expected_tokens += chance
        speed = expected_tokens / (costs.cost(tokens + count) + lost_steps * costs.cost(tokens))
        if speed > best_speed:
            best_count, best_speed = count, speed
    lengths = Counter(index for _, index in candidates[:best_count])
    return [lengths[index] for index in range(len(drafts))]


def _extended(chunk: Chunk, draft: Sequence[DraftToken]) -> Chunk:
    if not draft:
        return chunk
    tokens = [*chunk.tokens, *(drafted.token for drafted in draft)]
    return replace(chunk, tokens=tokens, reads=chunk.reads + len(draft))


def _count_tokens(chunks: Sequence[Chunk]) -> int:
    return sum(len(chunk.tokens) for chunk in chunks)
