"""A constraint for a reply that is a fixed series of choices."""

from collections.abc import Sequence
from copy import copy

from llmkit.core.constraint import Logits


class OptionSequence:
    """Allows one option from each step in turn, and then the end. An option is a run of tokens."""

    binds = True

    def __init__(self, steps: Sequence[Sequence[tuple[int, ...]]], end_token: int) -> None:
        self._steps = [*steps, [(end_token,)]]
        self._taken: list[tuple[int, ...]] = []
        self._begun: tuple[int, ...] = ()
        self.most_tokens = sum(max(map(len, step)) for step in steps)

    def fresh(self) -> "OptionSequence":
        other = copy(self)
        other._taken = list(self._taken)
        return other

    def allows(self, token: int) -> bool:
        return token in self._next_tokens()

    def mask(self, logits: Logits) -> None:
        allowed = self._next_tokens()
        kept = logits[allowed]
        logits[:] = float("-inf")
        logits[allowed] = kept

    def accept(self, token: int) -> None:
        self._begun += (token,)
        if self._begun in self._steps[len(self._taken)]:
            self._taken.append(self._begun)
            self._begun = ()

    def forced_tokens(self) -> list[int]:
        return []

    def likely_tokens(self, most: int) -> list[int]:
        """The draft tokens for speculation: the first option of each step."""
        tokens = list(self._open_options()[0][len(self._begun) :])
        for step in self._steps[len(self._taken) + 1 :][:most]:
            tokens += step[0]
        return tokens[:most]

    def parse(self, tokens: Sequence[int]) -> list[tuple[int, ...]]:
        """The option that a reply took at each step."""
        replay = self.fresh()
        for token in tokens:
            replay.accept(token)
        return replay._taken

    def _open_options(self) -> list[tuple[int, ...]]:
        return [option for option in self._steps[len(self._taken)] if option[: len(self._begun)] == self._begun]

    def _next_tokens(self) -> list[int]:
        return [option[len(self._begun)] for option in self._open_options()]
