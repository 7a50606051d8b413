"""A backend whose logits are the very tokens that its slot holds, so that any mix-up of state shows."""

from dataclasses import replace
from itertools import count

import pytest

from llmkit.core.engine.scheduler import Scheduler
from llmkit.core.engine.sequence import TokenSequence
from llmkit.core.engine.speculation.draft import DraftToken
from llmkit.core.engine.speculation.speculator import Speculator
from llmkit.core.native.backend import AbortedError, CacheFullError
from llmkit.core.plan.params import Params


class FakeBackend:
    batch_reads = 8
    resize_cost = 0.0

    def __init__(self, *, rewinds=True, batch_tokens=32):
        self.always_rewinds = rewinds
        self.is_recurrent = not rewinds
        self.slots = 0
        self.batch_tokens = batch_tokens
        self.capacity = 0
        self.batches = []
        self._slots = {}
        self._cells = count()

    @property
    def computed(self):
        return sum(len(chunk.tokens) for batch in self.batches for chunk in batch)

    def step_cost(self, tokens):
        return 1 + tokens / 20

    def prepare(self, cells, slots, work):
        self.slots = max(self.slots, slots)
        self.capacity = max(self.capacity, cells)

    def decode(self, chunks, abort):
        size = sum(len(chunk.tokens) for chunk in chunks)
        assert size <= self.batch_tokens
        assert sum(chunk.reads for chunk in chunks) <= self.batch_reads
        if len({cell for slot in self._slots.values() for cell in slot}) + size > self.capacity:
            raise CacheFullError
        rows = []
        for chunk in chunks:
            assert chunk.slot < self.slots
            slot = self._slots.setdefault(chunk.slot, [])
            assert chunk.start == len(slot)
            slot += [(next(self._cells), token) for token in chunk.tokens]
            held = [token for _, token in slot]
            rows += [held[:end] for end in range(len(held) - chunk.reads + 1, len(held) + 1)]
            if abort():
                raise AbortedError
        self.batches.append(chunks)
        return rows

    def can_rewind(self, slot, length):
        return self.always_rewinds

    def copy(self, source, target, length):
        assert target < self.slots and not self._slots.get(target)
        assert self.always_rewinds or length == len(self._slots[source])
        self._slots[target] = self._slots[source][:length]

    def trim(self, slot, length):
        assert self.always_rewinds or not length
        self._slots[slot] = self._slots.get(slot, [])[:length]


class Counting(TokenSequence):
    """Appends a number of tokens, and checks that each row was computed from its own tokens.

    Its drafts are right, except for every token that is a multiple of five.
    """

    def __init__(self, prompt, length, *, context_size=512, shared=0):
        super().__init__(list(prompt), read_from=len(prompt) - 1, context_size=context_size, shared=shared)
        self.left = length

    def consume(self, logits):
        assert logits == self.tokens
        self.tokens.append(sum(self.tokens) % 97)
        self.left -= 1
        self.read_from += 1
        return not self.left

    def draft(self, most):
        tokens = list(self.tokens)
        for _ in range(min(most, self.left - 1)):
            tokens.append(sum(tokens) % 97)
        return [DraftToken(token if token % 5 else -1, "constraint") for token in tokens[len(self.tokens) :]]


def scheduler_with(sequences, backend, *, parallel=4, ctx=512, speculate=False):
    params = Params(ctx, ctx, 0, backend.batch_tokens, 32, 1, 1, parallel, True, "f16", "f16", False)
    if backend.is_recurrent:
        params = replace(params, first_parallel=2, state_cells=64)
    scheduler = Scheduler(backend, params, speculator=Speculator(backend) if speculate else None)
    for sequence in sequences:
        scheduler.add(sequence)
    return scheduler


def finish(scheduler, after_step=lambda: None):
    for _ in range(5000):
        if not scheduler.busy:
            return
        scheduler.step()
        after_step()
    pytest.fail("the scheduler never finished")
