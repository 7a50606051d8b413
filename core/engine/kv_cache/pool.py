"""The KV pool's policy: how many cells to allocate, which sequences to admit, and what to free when it is full.

The pool starts empty and grows only as the work needs, so memory follows the job. It never shrinks.

- It grows up to the context size of the sequences that run. A text job on a CPU gets a lower limit.
- The contexts that sessions hold between turns come on top of that, as far as memory allows.
- Growing moves the whole cache, so the pool at least doubles, and takes room at once for the sequences about to start.
- A large batch gains little from more sequences. There, new ones wait for room, idle slots are evicted before the pool
  grows, and it grows by an eighth. Otherwise one long record would double the memory of the whole run.
- A hybrid model starts with a few slots, and gets more once more sequences come at once. Its states move with the cache
  and dwarf it, so it takes cells generously.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from llmkit.core.engine.kv_cache.cell_count import CellCount
from llmkit.core.engine.kv_cache.prefix_cache import PrefixCache
from llmkit.core.engine.sequence import TokenSequence
from llmkit.core.native.backend import Backend, Work
from llmkit.core.notices import Tracer
from llmkit.core.plan.memory import padded_cells
from llmkit.core.plan.params import Params

_SPARE_CELLS = 16  # For each sequence, so that one is not admitted only to be preempted at once.
_LARGE_BATCH_SEQUENCES = 16
_TEXT_JOB_CELLS = 2048  # Enough of a text job's pieces to keep a CPU busy.
_CELLS_SHARE_OF_STATES = 1 / 8


@dataclass(frozen=True)
class Demand:
    """The scheduler's sequences at one moment."""

    running: Sequence[TokenSequence]
    upcoming: Sequence[TokenSequence]
    """Those that wait, as far as there are free slots for them."""
    pending_tokens: int
    """Those of the running sequences that are not yet computed."""


class KvPool:
    def __init__(
        self, backend: Backend, params: Params, cache: PrefixCache, trace: Tracer, *, limits_jobs: bool = True
    ) -> None:
        self._limits_jobs = limits_jobs and not params.gpu_layers
        self._backend = backend
        self._params = params
        self._cache = cache
        self._trace = trace
        self._held = CellCount()

    def add(self, sequence: TokenSequence) -> None:
        """Count a sequence that starts to run."""
        self._held.add(sequence)

    def remove(self, sequence: TokenSequence) -> None:
        self._held.remove(sequence)

    @property
    def open_sequences(self) -> int:
        """How many may run at once in the slots that there are so far."""
        return self._params.parallel - (self._params.slots - self._cache.slots)

    def open_slots(self, demand: Demand) -> None:
        """Add slots for the sequences that wait."""
        missing = len(demand.running) + len(demand.upcoming) - self.open_sequences
        if missing > 0:
            slots = self._cache.slots
            self._cache.add_slots(min(slots + max(missing, slots // 2), self._params.slots))
            self._grow(max(self._backend.capacity, self._least_cells()) if self._backend.capacity else 0, demand)

    def can_admit(self, sequence: TokenSequence, running: Sequence[TokenSequence]) -> bool:
        if not running:
            return True
        room = self._backend.capacity if self._is_large_batch(len(running)) else self._limit(running, [sequence])
        # Sessions may keep other work waiting for only so much of the pool.
        session_cells = min(self._session_cells([sequence]), self._params.max_ctx_size * 3 // 4)
        return self._needed_cells(running, [sequence]) + session_cells <= room

    def reserve(self, demand: Demand) -> None:
        """Make room for the prompts of the running sequences, as far as the limit allows."""
        self._grow(self._needed_cells(demand.running) + self._session_cells(), demand)

    def make_room(self, demand: Demand) -> bool:
        """Free or add some cells after a batch did not fit. False if only preempting a sequence can help."""
        if self._is_large_batch(self._cache.occupied) and self._cache.evict(wanted_too=False):
            return True
        return self._grow_or_evict(demand)

    def restore(self, tokens: list[int], state: memoryview, demand: Demand, prefix_of: TokenSequence | None) -> bool:
        """Put a saved state into an idle slot. False if it cannot fit.

        `prefix_of` is the sequence that is about to continue it. Room is taken for both at once, and the state gets one
        of the slots that are set aside for shared prefixes.
        """
        if len(tokens) >= self._params.max_ctx_size:
            return False
        cells = self._needed_cells(demand.running) + len(tokens) + _SPARE_CELLS
        if prefix_of:
            cells = max(cells, self._needed_cells(demand.running, [prefix_of]))
        self._grow(cells, demand, min_limit=len(tokens) + 1)
        while not self._cache.restore(tokens, state, set_aside=prefix_of is not None):
            if not self._grow_or_evict(demand):
                return False
        return True

    def _is_large_batch(self, sequences: int) -> bool:
        return sequences >= max(_LARGE_BATCH_SEQUENCES, self._params.parallel // 2)

    def _grow_or_evict(self, demand: Demand) -> bool:
        return self._grow(self._backend.capacity + 1, demand) or self._cache.evict()

    def _grow(self, cells: int, demand: Demand, *, min_limit: int = 0) -> bool:
        """Try to have `cells`, and return whether the pool grew."""
        before = size = self._backend.capacity
        if cells > before:
            limit = max(min_limit, self._limit(demand.running, [] if demand.running else demand.upcoming[:1]))
            size = min(padded_cells(max(self._next_size(cells, demand), self._least_cells())), limit)
        # The backend is told of the work ahead even if the size stays, since that decides when it repacks the weights.
        if size:
            self._backend.prepare(size, self._cache.slots, self._work(demand))
        has_grown = self._backend.capacity > before
        if has_grown:
            self._trace("cache", "grown", cells=self._backend.capacity)
        return has_grown

    def _next_size(self, cells: int, demand: Demand) -> int:
        capacity = self._backend.capacity
        an_eighth_more = capacity + capacity // 8
        if self._is_large_batch(len(demand.running)) and cells <= an_eighth_more:
            return an_eighth_more
        # At any one time, the replies are half written on average.
        growth = sum(max(_SPARE_CELLS, each.likely_growth // 2) for each in [*demand.running, *demand.upcoming])
        held = self._held.cells + self._further_cells(demand.upcoming) + self._session_cells(demand.upcoming)
        return max(cells, held + growth, 2 * capacity)

    def _least_cells(self) -> int:
        return int(self._cache.slots * self._params.state_cells * _CELLS_SHARE_OF_STATES)

    def _limit(self, running: Sequence[TokenSequence], joining: Sequence[TokenSequence]) -> int:
        """The size that the pool may reach while all of these run."""
        largest = max(map(self._limit_for, [*running, *joining]), default=self._params.ctx_size)
        with_sessions = min(largest + self._session_cells(joining), self._params.max_ctx_size)
        return max(self._backend.capacity, largest, with_sessions)

    def _limit_for(self, sequence: TokenSequence) -> int:
        """A text job has as many pieces as its input is long. With a lower limit, its memory stays the same."""
        if sequence.job_piece_tokens is None or not self._limits_jobs:
            return sequence.context_size
        return min(sequence.context_size, max(_TEXT_JOB_CELLS, self._least_cells(), sequence.job_piece_tokens + 1))

    def _needed_cells(self, running: Sequence[TokenSequence], joining: Sequence[TokenSequence] = ()) -> int:
        return self._held.cells + self._further_cells(joining) + _SPARE_CELLS * (len(running) + len(joining))

    def _further_cells(self, joining: Sequence[TokenSequence]) -> int:
        return self._held.further_cells(sequence.tokens for sequence in joining)

    def _session_cells(self, joining: Sequence[TokenSequence] = ()) -> int:
        """What sessions hold besides the tokens that they share with the running sequences, and with these."""
        if not (contexts := self._cache.contexts):
            return 0
        return self._held.further_cells([*contexts, *(each.tokens for each in joining)]) - self._further_cells(joining)

    def _work(self, demand: Demand) -> Work:
        """A prefix that may be saved on disk is taken to be there."""
        saved = 0 if demand.running else max((sequence.savable for sequence in demand.upcoming), default=0)
        growths = [each.likely_growth for each in [*demand.running, *demand.upcoming] if each.likely_growth]
        return Work(demand.pending_tokens + self._further_cells(demand.upcoming) - saved, sum(growths), len(growths))
