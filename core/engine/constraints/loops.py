"""Ending a string, an array or an object in which the model has begun to repeat itself.

A small model that has written the same item twice tends to write it until the limit. What the prompt itself repeats is
no loop, since copying it is the model's job.
"""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from llmkit.core.constraint import Logits
from llmkit.core.engine.constraints.guidance import SchemaConstraint
from llmkit.core.engine.constraints.json_position import JsonPosition
from llmkit.core.native.tokenizer import Tokenizer

_LOOP_COPIES = 3
_LOOP_STRING_BYTES, _LONGEST_PHRASE_BYTES = 64, 400
# Items that differ only in their digits, or that are short and often alike, make a loop only once there are this many.
_LOOP_SERIES_BYTES = 400
_DIGITS = re.compile(rb"\d+")
_VALUE = re.compile(rb'"((?:\\.|[^"\\])*)"(:?)|(-?\d[\d.]*)')


class Loop(NamedTuple):
    path: tuple[str | int, ...]
    has_copies: bool = False
    """Whether it is an array that now holds needless copies of an item."""


class LoopGuard:
    """A `Constraint` around a schema's, for one reply. Afterwards `loops` says where it stepped in."""

    binds = True

    def __init__(
        self, schema: SchemaConstraint, tokenizer: Tokenizer, prompt: Callable[[], str], listed: frozenset[bytes]
    ) -> None:
        """`listed` holds the values of the schema's enums, which an array may well hold many times."""
        self.loops: list[Loop] = []
        self._schema, self._tokenizer, self._get_prompt, self._listed = schema, tokenizer, prompt, listed
        self._position = JsonPosition()
        self._closing: list[int] = []

    def fresh(self) -> "LoopGuard":
        self._schema = self._schema.fresh()
        return self

    def allows(self, token: int) -> bool:
        return self._schema.allows(token) and not self._closes_instead_of(token)

    def mask(self, logits: Logits) -> None:
        if not self._closing:
            self._schema.mask(logits)
            self._closes_instead_of(int(logits.argmax()))
        if self._closing:
            logits[:] = -np.inf
            logits[self._closing[0]] = 0

    def accept(self, token: int) -> None:
        self._schema.accept(token)
        self._position.add(self._tokenizer.piece(token))
        del self._closing[:1]

    def forced_tokens(self) -> list[int]:
        if not self._closing and self._string_loops():
            self._close('"', Loop(self._position.path(len(self._position.containers))))
        return list(self._closing) or self._schema.forced_tokens()

    def likely_tokens(self, most: int) -> list[int]:
        return []

    @cached_property
    def _prompt(self) -> bytes:
        return self._get_prompt().encode()

    def _close(self, text: str, loop: Loop) -> bool:
        """Write `text` next, if the schema allows that. It does not where `minItems` asks for more."""
        tokens = self._tokenizer.encode(text, continuing=True)
        if self._schema.allows_all(tokens):
            self._closing = tokens
            self.loops.append(loop)
        return bool(self._closing)

    def _closes_instead_of(self, token: int) -> bool:
        """If the token would begin one more item of a loop, the container's end takes its place."""
        piece = self._tokenizer.piece(token)
        if not (comma := self._position.comma_in(piece)) or comma[1] < 0:
            return False
        at, index = comma
        container = self._position.containers[index]
        items = [*container.items, bytes(self._position.text[container.item_start :] + piece[:at]).strip()]
        has_copies = self._has_needless_copies(items)
        if not has_copies and not self._is_endless_series(items):
            return False
        return self._close(
            piece[:at].decode(errors="ignore") + container.closer, Loop(self._position.path(index), has_copies)
        )

    def _has_needless_copies(self, items: list[bytes]) -> bool:
        last = items[-1]
        if last in self._listed or last[:1] not in b'"{':
            return False
        copies = items.count(last)
        return copies >= _LOOP_COPIES and copies > self._times_in_prompt(last)

    def _is_endless_series(self, items: list[bytes]) -> bool:
        shape = _DIGITS.sub(b"0", items[-1])
        series = list(takewhile(lambda item: _DIGITS.sub(b"0", item) == shape, reversed(items)))
        if len(series) <= _LOOP_COPIES or sum(len(item) + len(", ") for item in series) < _LOOP_SERIES_BYTES:
            return False
        return all(items.count(item) > self._times_in_prompt(item) for item in series[:_LOOP_COPIES])

    def _times_in_prompt(self, item: bytes) -> int:
        """How often the prompt holds the item's longest value, which is the one least likely to be there by chance."""
        values = [string or number for string, is_key, number in _VALUE.findall(item) if not is_key]
        longest = max((value for value in values if b'"%s"' % value not in self._listed), key=len, default=b"")
        return self._prompt.count(longest) if longest else 0

    def _string_loops(self) -> bool:
        if self._position.string_start is None:
            return False
        text = bytes(self._position.text[self._position.string_start :][-_LOOP_COPIES * _LONGEST_PHRASE_BYTES :])
        for period in range(1, len(text) // _LOOP_COPIES + 1):
            length = max(_LOOP_COPIES * period, _LOOP_STRING_BYTES)
            if length <= len(text) and text[-length:-period] == text[period - length :]:
                # JSON escapes line ends and quotes, so only the words are compared with the prompt's.
                return _words(re.sub(rb"\\.", b" ", text[1 - length :]))[1:] not in _words(self._prompt)
        return False


def _words(text: bytes) -> bytes:
    return re.sub(rb'[\s"\\]+', b"", text)
