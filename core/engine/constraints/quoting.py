"""The constraint of `--quote`, which also notices when the model wants a value that the text does not have."""

import json
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, Self

import llguidance
import numpy as np

from llmkit.core.constraint import Logits
from llmkit.core.engine.constraints.guidance import SchemaConstraint, first_error_line
from llmkit.core.engine.constraints.json_position import JsonPosition
from llmkit.core.engine.constraints.quoting_grammar import quoting_grammar
from llmkit.core.errors import IncompleteOutputError
from llmkit.core.native.tokenizer import Tokenizer

# The grammar grows with the text, and the default limits refuse one of a few pages.
_LIMITS = llguidance.LLParserLimits(initial_lexer_fuel=50_000_000, step_lexer_fuel=50_000_000)
# A value is given up if all of the text's spans together are less likely than this to begin it.
_LEAST_SHARE = 0.5


class QuotingConstraint(SchemaConstraint):
    def __init__(
        self,
        schema: Any,
        text: str,
        guidance: llguidance.LLTokenizer,
        tokenizer: Tokenizer,
        null_biases: Mapping[str, float],
    ) -> None:
        matcher = llguidance.LLMatcher(guidance, quoting_grammar(schema, text), log_level=0, limits=_LIMITS)
        if matcher.is_error():
            raise IncompleteOutputError(f"the text cannot be quoted: {first_error_line(matcher)}; try --chunk")
        super().__init__(matcher, frozenset(guidance.eos_tokens))
        self._text, self._tokenizer, self._null_biases = text, tokenizer, null_biases
        self._position = JsonPosition()
        self._doubted: list[str] = []
        """The fields for which the model's own pick was null. A fresh copy adds to the same list."""

    def fresh(self) -> Self:
        other = super().fresh()
        other._position = deepcopy(self._position)
        return other

    def allows(self, token: int) -> bool:
        """Where there is a bias, the model's first pick is not taken, so that `mask` gets to apply it."""
        return not self._null_bias() and super().allows(token)

    def accept(self, token: int) -> None:
        super().accept(token)
        self._position.add(self._tokenizer.piece(token))

    def mask(self, logits: Logits) -> None:
        """A model that wants to write "John" would otherwise be made to write whichever word of the text comes nearest.
        That value is left empty instead."""
        wanted, weights = int(logits.argmax()), np.exp(logits - logits.max())
        super().mask(logits)
        allowed = np.flatnonzero(np.isfinite(logits))
        if bias := self._null_bias():
            if self._tokenizer.piece(wanted).lstrip().startswith(b"n"):
                self._doubted.append(self._position.containers[0].key or "")
            logits[[token for token in allowed.tolist() if self._tokenizer.piece(token).lstrip()[:1] == b"n"]] += bias
        if weights[allowed].sum() >= _LEAST_SHARE * weights.sum() or self._differs_only_in_case(wanted):
            return
        if ways_out := [token for token in allowed.tolist() if self._leaves_value_empty(token)]:
            kept = logits[ways_out]
            logits[:] = -np.inf
            logits[ways_out] = kept

    def without_doubted_copies(self, reply: str) -> str:
        """A value that the model gave only because of a bias, and also gave for another field, belongs to that one."""
        if not self._doubted:
            return reply
        data = json.loads(reply)
        for name in self._doubted:
            if list(data.values()).count(data[name]) > 1:
                data[name] = None
        return json.dumps(data)

    def _null_bias(self) -> float:
        containers, text = self._position.containers, self._position.text
        if len(containers) != 1 or self._position.string_start is not None or not text.endswith(b":"):
            return 0
        return self._null_biases.get(containers[0].key or "", 0)

    def _differs_only_in_case(self, token: int) -> bool:
        """Models give a capital to a name that was typed without one."""
        start = self._tokenizer.piece(token).decode(errors="ignore").casefold()
        words = self._text.casefold().split()
        return len(start) > 1 and start.isalpha() and any(word.startswith(start) for word in words)

    def _leaves_value_empty(self, token: int) -> bool:
        piece, position = self._tokenizer.piece(token), self._position
        if position.string_start is None:
            return position.text.endswith(b": ") and piece.startswith(b"n")  # Of null, where a number would begin.
        return position.string_start == len(position.text) and piece.startswith(b'"')
