"""A GBNF grammar as a `Constraint`, through llama.cpp's grammar sampler."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from llmkit.core.constraint import Logits
from llmkit.core.errors import IncompleteOutputError, UsageError
from llmkit.core.native import trial
from llmkit.core.native.library import captured_stderr, first_error, forget_errors, llama
from llmkit.core.native.sampler import NativeSampler
from llmkit.core.native.tokenizer import Tokenizer

MAX_START_SECONDS, MAX_START_BYTES, MAX_TOKEN_SECONDS = 4, 512 * 2**20, 20
_REHEARSED_CHARACTERS = 4
_CHARACTERS_A_TOKEN = 6
_SLOW_SECONDS, _MOST_SLOW_LOOKS = 0.002, 3


@dataclass
class _Lookahead:
    """What the replies under one grammar share."""

    tokenizer: Tokenizer
    probes: Mapping[int, str]
    """The token of each ASCII character, and the end of the reply as no text."""
    slow_looks: float = 0


class Grammar(NativeSampler):
    """One reply's progress through a GBNF grammar. Accepting a token that it forbids would abort the process."""

    binds = True

    def __init__(self, pointer: Any, lookahead: _Lookahead) -> None:
        super().__init__(pointer)
        self._lookahead = lookahead

    @classmethod
    def parse(cls, source: str, tokenizer: Tokenizer) -> "Grammar":
        """It is tried in a child process first, within limits, since a few lines can have 2**40 ways to begin."""
        if not source.strip() or "\0" in source:
            raise UsageError('the grammar is empty or not text; it needs a rule such as: root ::= "yes" | "no"')
        lookahead = _Lookahead(tokenizer, tokenizer.ascii_tokens | dict.fromkeys(tokenizer.end_tokens, ""))

        def compiled() -> Any:
            return llama.llama_sampler_init_grammar(tokenizer.pointer, source.encode(errors="replace"), b"root")

        def rehearse() -> None:
            if pointer := compiled():
                cls(pointer, lookahead)._walk()
            elif "bad_alloc" in first_error():
                raise MemoryError

        forget_errors()
        if trial.exceeds(rehearse, cpu_seconds=MAX_START_SECONDS, memory_bytes=MAX_START_BYTES):
            raise UsageError(
                f"the grammar takes more than the limit of {MAX_START_SECONDS} seconds or {MAX_START_BYTES >> 20} MiB "
                "to start; give it fewer alternatives, optional parts and counted repeats"
            )
        with captured_stderr() as printed:
            pointer = compiled()
        if not pointer:
            cause = printed[0].partition("error parsing grammar: ")[2] if printed else first_error()
            raise UsageError(f"the grammar is not valid GBNF: {cause[:200].strip()}; correct the grammar")
        return cls(pointer, lookahead)

    def fresh(self) -> "Grammar":
        return Grammar(llama.llama_sampler_clone(self.pointer), self._lookahead)

    def allows(self, token: int) -> bool:
        return bool(self._allowed([token]))

    def mask(self, logits: Logits) -> None:
        with _one_token():
            logits[:] = self._apply(np.arange(len(logits)), logits)[0]["logit"]

    def accept(self, token: int) -> None:
        with _one_token():
            llama.llama_sampler_accept(self.pointer, token)

    def forced_tokens(self) -> list[int]:
        """None are certain, since a grammar forces characters and not the tokens that spell them."""
        return []

    def likely_tokens(self, most: int) -> list[int]:
        """The text that the grammar forces. A pass over the vocabulary would cost a step, so it is found a character
        at a time. A grammar for which even that is slow, again and again, gives no more draft tokens."""
        shared = self._lookahead
        if shared.slow_looks >= _MOST_SLOW_LOOKS:
            return []
        started = time.thread_time()
        text = self._forced_text(most * _CHARACTERS_A_TOKEN)
        if time.thread_time() - started > _SLOW_SECONDS * (1 + len(text) / _CHARACTERS_A_TOKEN):
            shared.slow_looks += 1
        else:
            shared.slow_looks = max(0, shared.slow_looks - 0.1)
        if not text.strip(" "):
            return []
        # A last space belongs to the word after it.
        return shared.tokenizer.encode(text.removesuffix(" "), continuing=True)[:most]

    def _forced_text(self, most_characters: int) -> str:
        probes = self._lookahead.probes
        probe_tokens = list(probes)
        ahead, text = self, ""
        while len(text) < most_characters:
            allowed = ahead._allowed(probe_tokens)
            if len(allowed) != 1 or not probes[allowed[0]]:
                break
            if ahead is self:  # Copying the grammar is put off, since most often nothing is forced.
                ahead = self.fresh()
            ahead.accept(allowed[0])
            text += probes[allowed[0]]
        return text

    def _allowed(self, tokens: list[int]) -> list[int]:
        candidates = self._apply(tokens, 0.0)[0]
        return list(map(int, candidates["id"][candidates["logit"] == 0]))

    def _walk(self) -> None:
        characters = [token for token, text in self._lookahead.probes.items() if text]
        for _ in range(_REHEARSED_CHARACTERS):
            for token in self._allowed(characters)[:1]:
                self.accept(token)


@contextmanager
def _one_token() -> Iterator[None]:
    """Under an ambiguous grammar each token can take several times as long as the one before."""
    started = time.thread_time()
    yield
    if time.thread_time() - started > MAX_TOKEN_SECONDS:
        raise IncompleteOutputError(
            f"the grammar took more than the limit of {MAX_TOKEN_SECONDS} seconds for one token; make it less ambiguous"
        )
