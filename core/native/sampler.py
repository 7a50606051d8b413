"""llama.cpp's samplers, and the chain of them that picks a token."""

import ctypes
import math
import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from llmkit.core.constraint import Logits
from llmkit.core.errors import InferenceError
from llmkit.core.native.folded_row import FoldedRow
from llmkit.core.native.library import llama
from llmkit.core.sampling import Sampling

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

    llama.cpp's chain takes milliseconds for a whole row of a large vocabulary. So it is given only the top-k, and
    without a top-k it is not used.
    """

    def __init__(self, sampling: Sampling, seed: int) -> None:
        self._sampling = sampling
        self._temperature = min(max(sampling.temperature, 1e-6), 1e6)
        self._seed = seed
        stages = [
            llama.llama_sampler_init_top_k(sampling.top_k),
            llama.llama_sampler_init_top_p(sampling.top_p, 1),
            llama.llama_sampler_init_min_p(sampling.min_p, 1),
            llama.llama_sampler_init_temp(self._temperature),
            llama.llama_sampler_init_dist(seed),
        ]
        super().__init__(chain(stages))

    @cached_property
    def _random(self) -> "np.random.Generator":
        """Made on first use, since importing it would slow the start of every greedy run."""
        return np.random.default_rng(self._seed)

    @property
    def candidates(self) -> int | None:
        """How many of the largest logits decide the pick. None if all do."""
        if not self._sampling.temperature:
            return 1
        return self._sampling.top_k or None

    def pick(self, logits: Logits) -> int | None:
        """The index of the next token, or None if all are forbidden."""
        if not self._sampling.temperature:
            best = int(logits.argmax())
            return best if _is_allowed(float(logits[best])) else None
        row = FoldedRow(logits)
        if not _is_allowed(row.largest):
            return None
        if self._sampling.top_k:
            kept = row.reaching(row.top_k_floor(self._sampling.top_k))
            candidates, chosen = self._apply(kept, logits[kept])
            return int(candidates["id"][chosen])
        floors = []
        if self._sampling.top_p < 1:
            floors.append(row.top_p_floor(self._sampling.top_p))
        if self._sampling.min_p:
            floors.append(row.largest + math.log(self._sampling.min_p))
        if not floors:
            return row.draw(self._temperature, self._random)
        kept = row.reaching(max(floors))
        return int(kept[FoldedRow(logits[kept]).draw(self._temperature, self._random)])


def _is_allowed(logit: float) -> bool:
    if math.isnan(logit) or logit == math.inf:
        raise InferenceError("the model computes NaN, so its file is probably damaged; pull it again")
    return logit > -math.inf
