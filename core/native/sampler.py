"""llama.cpp's samplers, and the chain of them that picks a token."""

import ctypes
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from llmkit.core.constraint import Logits
from llmkit.core.errors import InferenceError
from llmkit.core.native.library import llama
from llmkit.core.sampling import Sampling

PENALTY_WINDOW = 64
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class NativeSampler:
    def __init__(self, pointer: Any) -> None:
        self._pointer = pointer
        weakref.finalize(self, llama.llama_sampler_free, pointer)

    def accept(self, token: int) -> None:
        llama.llama_sampler_accept(self._pointer, token)

    def _apply(self, tokens: Any, logits: Any) -> tuple[np.ndarray[Any, Any], int]:
        """The candidates after sampling, and the index of the chosen one."""
        candidates = np.zeros(len(tokens), _CANDIDATE)
        candidates["id"], candidates["logit"] = tokens, logits
        data = candidates.ctypes.data_as(ctypes.POINTER(llama.llama_token_data))
        array = llama.llama_token_data_array(data, len(candidates), -1, False)
        llama.llama_sampler_apply(self._pointer, ctypes.byref(array))
        # A sampler may point the array at a buffer of its own.
        result = (ctypes.c_char * (array.size * _CANDIDATE.itemsize)).from_address(
            ctypes.addressof(array.data.contents)
        )
        return np.frombuffer(result, _CANDIDATE).copy(), array.selected


class Sampler(NativeSampler):
    def __init__(self, sampling: Sampling, seed: int, vocabulary_size: int, prompt: Sequence[int]) -> None:
        super().__init__(llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params()))
        self._takes_maximum = not sampling.temperature and sampling.repeat_penalty == 1
        stages = []
        if sampling.repeat_penalty != 1:
            penalty = sampling.repeat_penalty
            stages.append(llama.llama_sampler_init_penalties(vocabulary_size, PENALTY_WINDOW, penalty, 0, 0))
        if sampling.temperature:
            stages += [
                llama.llama_sampler_init_top_k(sampling.top_k),
                llama.llama_sampler_init_top_p(sampling.top_p, 1),
                llama.llama_sampler_init_min_p(sampling.min_p, 1),
                llama.llama_sampler_init_temp(min(max(sampling.temperature, 1e-6), 1e6)),
                llama.llama_sampler_init_dist(seed),
            ]
        else:
            stages.append(llama.llama_sampler_init_greedy())
        for stage in stages:
            llama.llama_sampler_chain_add(self._pointer, stage)
        for token in prompt[-PENALTY_WINDOW:]:
            self.accept(token)

    def pick(self, logits: Logits) -> int | None:
        """The next token, or None if all are forbidden. It counts as chosen only once it is accepted."""
        best = int(logits.argmax())
        if logits[best] == -np.inf:
            return None
        if not np.isfinite(logits[best]):
            raise InferenceError("the model computes NaN, so its file is probably damaged; pull it again")
        if self._takes_maximum:
            return best
        allowed = np.flatnonzero(logits > -np.inf)
        candidates, chosen = self._apply(allowed, logits[allowed])
        return int(candidates["id"][chosen])
