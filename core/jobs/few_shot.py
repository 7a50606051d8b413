"""The form of prompt that the text jobs share: worked examples inside the model's own reply, and then the input.

A small model that is asked to process a text tends to answer it. One that is continuing a list of examples does not.
"""

import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from llmkit import prompts
from llmkit.core.engine.engine import Engine
from llmkit.core.errors import InputTooLongError
from llmkit.core.language.chunking import split
from llmkit.core.request import Request, ScoreRequest

_SPARE_TOKENS = 64
_LEAST_PIECE_TOKENS = 16

Cutter = Callable[[str], Iterator[str]]


@dataclass(frozen=True)
class FewShot:
    instruction: str
    ask: str
    answer: str
    examples: Sequence[Sequence[str]]
    guidance: str = ""
    """The user's own corrections. Unlike the examples, they are never saved to disk."""

    @staticmethod
    @cache
    def load(name: str) -> "FewShot":
        return FewShot(**tomllib.loads(prompts.load(f"{name}.toml")))

    def guided(self, guidance: str) -> "FewShot":
        return replace(self, guidance=guidance)

    def example(self, text: str, answer: str) -> str:
        if not answer.startswith("\n"):
            answer = (" " if self.answer else "\n") + answer
        return f"{self.ask}: {text}{self._answer_label}{answer}\n\n"

    def request(self, text: str, *, beginning: str = "", **options: Any) -> Request:
        """The answer is taken to have begun with `beginning`, which the reply does not repeat."""
        request = Request(self.instruction, **self._reply(text), **options)
        return replace(request, reply_start=f"{request.reply_start} {beginning}") if beginning else request

    def score(self, text: str, continuations: Sequence[str | Sequence[int]]) -> ScoreRequest:
        return ScoreRequest(self.instruction, continuations, **self._reply(text))

    def cutter(self, engine: Engine, *, most: int, reply: int = 0, copies: int = 1) -> Cutter:
        return cutter(engine, self.request(""), most=most, reply=reply, copies=copies)

    def _reply(self, text: str) -> dict[str, Any]:
        examples = "".join(self.example(*pair) for pair in self.examples)
        question = f" {text}{self._answer_label}"
        if self.guidance:
            return {"examples": examples, "reply_start": f"{self.guidance}{self.ask}:{question}"}
        return {"examples": f"{examples}{self.ask}:", "reply_start": question}

    @property
    def _answer_label(self) -> str:
        return f"\n{self.answer}:" if self.answer else ""


def cutter(engine: Engine, empty: Request | ScoreRequest, *, most: int, reply: int, copies: int = 1) -> Cutter:
    """Cuts a text into pieces of at most `most` tokens, and at most `piece_tokens`."""
    limit = min(most, piece_tokens(engine, empty, reply=reply, copies=copies))
    return lambda text: split(text, limit, engine.tokenizer.count)


def piece_tokens(engine: Engine, empty: Request | ScoreRequest, *, reply: int, copies: int = 1) -> int:
    """The size of a text that fits the `empty` request `copies` times, with a `reply`."""
    size = engine.params.max_ctx_size
    room = (size - len(engine.encode(empty)) - reply - _SPARE_TOKENS) // copies
    if room < _LEAST_PIECE_TOKENS:
        needed = size + (_LEAST_PIECE_TOKENS - room) * copies
        raise InputTooLongError(
            f"the job needs {needed} tokens and the context holds {size}; raise --ctx", needed, size
        )
    return room
