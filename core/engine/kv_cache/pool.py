"""How large the pool of KV cells is. It starts empty and grows only as the work needs, so memory follows the job."""

from collections.abc import Sequence as Items

from llmkit.core.engine.sequence import Sequence, common_length
from llmkit.core.native.backend import Backend
from llmkit.core.notices import Tracer
from llmkit.core.plan.params import Params

SPARE_CELLS = 16  # For each sequence, so that one is not admitted only to be preempted at once.
_CELL_STEP = 256
_LEAST_CROWD = 16


def cells_for(sequences: Items[Sequence]) -> int:
    """An estimate, with shared prefixes counted once."""
    lists = sorted(sequence.tokens for sequence in sequences)
    return sum(map(len, lists)) - sum(map(common_length, lists, lists[1:])) + SPARE_CELLS * len(lists)


class Pool:
    def __init__(self, backend: Backend, params: Params, trace: Tracer) -> None:
        self._backend, self._params, self._trace = backend, params, trace

    def is_crowd(self, sequences: int) -> bool:
        """More sequences would then gain little, so a rare large record must not double a long batch's memory."""
        return sequences >= max(_LEAST_CROWD, self._params.parallel // 2)

    def admits(self, sequence: Sequence, running: Items[Sequence]) -> bool:
        together = [*running, sequence]
        limit = self._backend.capacity if self.is_crowd(len(running)) else self._limit(together)
        return not running or cells_for(together) <= limit

    def grow(self, cells: int, running: Items[Sequence], coming: Items[Sequence], *, ready: int, least: int) -> bool:
        """Whether it grew. Growing moves the whole cache, so it takes room at once for what is about to start.

        `ready` tokens need not be computed, and the pool may reach `least` whatever the sequences ask for.
        """
        before, sequences = self._backend.capacity, [*running, *coming]
        held = cells_for(sequences) - SPARE_CELLS * len(sequences)
        likely = held + sum(max(SPARE_CELLS, sequence.likely_growth) for sequence in sequences)
        if cells <= before:
            size = before
        elif self.is_crowd(len(running)) and cells <= before + before // 8:
            size = before + before // 8
        else:
            size = max(cells, likely, 2 * before)
        limit = max(least, self._limit(running or coming[:1]))
        work = held - ready + sum(sequence.likely_growth for sequence in sequences)
        self._backend.prepare(min(-(-size // _CELL_STEP) * _CELL_STEP, limit) if size > before else before, work)
        if self._backend.capacity > before:
            self._trace("cache", "grown", cells=self._backend.capacity)
        return self._backend.capacity > before

    def _limit(self, sequences: Items[Sequence]) -> int:
        return max(self._backend.capacity, max((s.pool_size for s in sequences), default=self._params.ctx_size))
