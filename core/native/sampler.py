"""llama.cpp's samplers, and the chain of them that picks a token."""

import ctypes
import math
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from llmkit.core.constraint import Logits
from llmkit.core.errors import InferenceError
from llmkit.core.native.library import llama
from llmkit.core.native.narrowing import top_k_floor, top_p_floor, weights
from llmkit.core.sampling import Sampling

_BLOCK_TOKENS = 512
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class NativeSampler:
    def __init__(self, pointer: Any) -> None:
        self.pointer = pointer
        weakref.finalize(self, llama.llama_sampler_free, pointer)

    def _apply(self, tokens: Any, logits: Any) -> tuple[np.ndarray[Any, Any], int]:
        """The candidates after sampling, and the index of the chosen one."""
        candidates = np.zeros(len(tokens), _CANDIDATE)
        candidates["id"], candidates["logit"] = tokens, logits
        data = candidates.ctypes.data_as(ctypes.POINTER(llama.llama_token_data))
        array = llama.llama_token_data_array(data, len(candidates), -1, False)
        llama.llama_sampler_apply(self.pointer, ctypes.byref(array))
        # A sampler may point the array at a buffer of its own.
        result = (ctypes.c_char * (array.size * _CANDIDATE.itemsize)).from_address(
            ctypes.addressof(array.data.contents)
        )
        return np.frombuffer(result, _CANDIDATE).copy(), array.selected


def chain(stages: Sequence[Any]) -> Any:
    """A sampler that runs these in order, and owns them."""
    pointer = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
    for stage in stages:
        llama.llama_sampler_chain_add(pointer, stage)
    return pointer


class Sampler(NativeSampler):
    """Top-k, top-p, min-p, the temperature and the draw, in that order.

    llama.cpp takes milliseconds for a whole row of a large vocabulary, so it is given only the tokens that can win.
    """

    def __init__(self, sampling: Sampling, seed: int) -> None:
        self._sampling = sampling
        self._temperature = min(max(sampling.temperature, 1e-6), 1e6)
        stages = []
        if sampling.top_k:  # Otherwise top-p needs the whole row, so `_filtered` does the filtering.
            stages += [
                llama.llama_sampler_init_top_k(sampling.top_k),
                llama.llama_sampler_init_top_p(sampling.top_p, 1),
                llama.llama_sampler_init_min_p(sampling.min_p, 1),
            ]
        stages += [llama.llama_sampler_init_temp(self._temperature), llama.llama_sampler_init_dist(seed)]
        super().__init__(chain(stages))

    @property
    def candidates(self) -> int | None:
        """How many of the largest logits decide the pick. None if all do."""
        if not self._sampling.temperature:
            return 1
        return self._sampling.top_k or None

    def pick(self, logits: Logits) -> int | None:
        """The index of the next token, or None if all are forbidden."""
        best = int(logits.argmax())
        largest = float(logits[best])
        if largest == -math.inf:
            return None
        if not math.isfinite(largest):
            raise InferenceError("the model computes NaN, so its file is probably damaged; pull it again")
        if not self._sampling.temperature:
            return best
        if self._sampling.top_k:
            kept = np.flatnonzero(logits >= top_k_floor(logits, self._sampling.top_k))
            return int(kept[self._draw(logits[kept])])
        if self._sampling.top_p == 1 and not self._sampling.min_p:
            return self._draw_by_blocks(logits, largest)
        kept = self._filtered(logits, largest)
        return int(kept[self._draw_by_blocks(logits[kept], largest)])

    def _filtered(self, logits: Logits, largest: float) -> np.ndarray[Any, Any]:
        """The indexes that top-p and min-p leave."""
        floors = []
        if self._sampling.top_p < 1:
            floors.append(top_p_floor(logits, largest, self._sampling.top_p))
        if self._sampling.min_p:
            floors.append(largest + math.log(self._sampling.min_p))
        return np.flatnonzero(logits >= max(floors))

    def _draw_by_blocks(self, logits: Logits, largest: float) -> int:
        """Drawing a block by its total probability, and then a token within it, is the same as drawing from all."""
        if len(logits) <= _BLOCK_TOKENS:
            return self._draw(logits)
        starts = np.arange(0, len(logits), _BLOCK_TOKENS)
        totals = np.add.reduceat(weights(logits, largest, self._temperature), starts)
        possible = np.flatnonzero(totals)
        # The chain divides by the temperature, which the totals have had already.
        block_logits = np.log(totals[possible], dtype=np.float32) * np.float32(self._temperature)
        start = int(starts[possible[self._draw(block_logits)]])
        return start + self._draw(logits[start : start + _BLOCK_TOKENS])

    def _draw(self, logits: Logits) -> int:
        allowed = np.flatnonzero(logits > -np.inf)
        candidates, chosen = self._apply(allowed, logits[allowed])
        return int(candidates["id"][chosen])
