"""llama.cpp's samplers: the chain that picks a token, and the GBNF grammar that can forbid one."""

import ctypes
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from llmkit.core.constraint import Logits
from llmkit.core.errors import InferenceError, UsageError
from llmkit.core.native.library import captured_stderr, first_error, forget_errors, llama
from llmkit.core.native.tokenizer import Tokenizer
from llmkit.core.sampling import Sampling

PENALTY_WINDOW = 64
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class _NativeSampler:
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


class Sampler(_NativeSampler):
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


class Grammar(_NativeSampler):
    """One reply's progress through a GBNF grammar. Accepting a token that it forbids would abort the process."""

    binds = True

    @classmethod
    def parse(cls, source: str, tokenizer: Tokenizer) -> "Grammar":
        if not source.strip() or "\0" in source:
            raise UsageError('the grammar is empty or not text; it needs a rule such as: root ::= "yes" | "no"')
        forget_errors()
        with captured_stderr() as printed:
            pointer = llama.llama_sampler_init_grammar(tokenizer.pointer, source.encode(errors="replace"), b"root")
        if not pointer:
            cause = printed[0].partition("error parsing grammar: ")[2] if printed else first_error()
            raise UsageError(f"the grammar is not valid GBNF: {cause[:200].strip()}; correct the grammar")
        return cls(pointer)

    def fresh(self) -> "Grammar":
        return Grammar(llama.llama_sampler_clone(self._pointer))

    def allows(self, token: int) -> bool:
        return bool(self._apply([token], 0.0)[0]["logit"][0] == 0)

    def mask(self, logits: Logits) -> None:
        logits[:] = self._apply(np.arange(len(logits)), logits)[0]["logit"]

    def likely_tokens(self, most: int) -> list[int]:
        """None: learning what llama.cpp's grammar forces takes a pass over the vocabulary, which costs a step."""
        return []
