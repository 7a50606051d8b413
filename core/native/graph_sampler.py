"""Top-k inside llama.cpp's graph, so that a GPU sends back a shortlist for each reply and not a whole row of logits.

Each change of a slot's sampler makes llama.cpp reserve its graph anew. So no request attaches a chain of its own: every
slot gets the same top-k, and a reply's penalties and its draw then work on the shortlist. A seed so gives the same
reply on either path. One sequence that needs its whole row makes llama.cpp copy all of the rows, so the samplers serve
either a whole step or none of it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from llmkit.core.native.backend import Chunk, Shortlist
from llmkit.core.native.library import llama
from llmkit.core.native.sampler import NativeSampler, chain

SHORTLIST_TOKENS = 512
_LEAST_REPLIES = 8  # Copying fewer rows takes little of a step.
_FIRST_WAIT_STEPS, _LONGEST_WAIT_STEPS = 4, 1024


class GraphSampler:
    def __init__(self, vocabulary_size: int) -> None:
        self._size = min(SHORTLIST_TOKENS, vocabulary_size)
        self._chains: list[NativeSampler] = []
        self._suitable_steps = 0
        self._wait_steps = _FIRST_WAIT_STEPS

    def before_step(self, context: Any, chunks: Sequence[Chunk]) -> None:
        """Attach or detach the samplers. Each time that they had to go, they wait twice as long to come back."""
        reading = [chunk for chunk in chunks if chunk.reads]
        if not all(self._is_enough_for(chunk) for chunk in reading):
            self._suitable_steps = 0
            if self._chains:
                self._detach(context)
                self._wait_steps = min(2 * self._wait_steps, _LONGEST_WAIT_STEPS)
        elif len(reading) >= _LEAST_REPLIES and not self._chains:
            self._suitable_steps += 1
            if self._suitable_steps >= self._wait_steps:
                self._attach(context)

    def shortlist(self, context: Any, row: int) -> Shortlist | None:
        """None if the row is whole: no sampler is attached, or the device has no top-k."""
        if not self._chains or llama.llama_get_sampled_candidates_count_ith(context, row) != self._size:
            return None
        tokens = np.ctypeslib.as_array(llama.llama_get_sampled_candidates_ith(context, row), (self._size,))
        logits = np.ctypeslib.as_array(llama.llama_get_sampled_logits_ith(context, row), (self._size,))
        order = tokens.argsort()
        return Shortlist(tokens[order], logits[order])

    def forget_context(self) -> None:
        """Call it once the context is freed. Attaching a chain to a second context would abort the process."""
        self._chains = []

    def _is_enough_for(self, chunk: Chunk) -> bool:
        """A sampler takes one row of its sequence in a step, so draft tokens rule it out."""
        return chunk.reads == 1 and chunk.candidates is not None and chunk.candidates <= self._size

    def _attach(self, context: Any) -> None:
        slots = llama.llama_n_seq_max(context)
        self._chains = [NativeSampler(chain([llama.llama_sampler_init_top_k(self._size)])) for _ in range(slots)]
        for slot, sampler in enumerate(self._chains):
            llama.llama_set_sampler(context, slot, sampler.pointer)

    def _detach(self, context: Any) -> None:
        for slot in range(len(self._chains)):
            llama.llama_set_sampler(context, slot, None)
        self._chains = []
