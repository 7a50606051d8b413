"""A running count of the KV cells that a changing set of sequences holds, with each shared prefix counted once."""

from bisect import bisect_left, insort
from collections.abc import Iterable

from llmkit.core.engine.sequence import TokenSequence, common_length


class CellCount:
    """Sequences share only the tokens that they had when they were added, since each computes its own later ones."""

    def __init__(self) -> None:
        self._prompt_of: dict[TokenSequence, list[int]] = {}
        self._prompts: list[list[int]] = []
        """In order, so that each shares most with one of its two neighbours."""
        self._shared_cells = 0

    @property
    def cells(self) -> int:
        return sum(len(sequence.tokens) for sequence in self._prompt_of) - self._shared_cells

    def add(self, sequence: TokenSequence) -> None:
        prompt = self._prompt_of[sequence] = list(sequence.tokens)
        self._shared_cells += self._longest_shared(prompt)
        insort(self._prompts, prompt)

    def remove(self, sequence: TokenSequence) -> None:
        prompt = self._prompt_of.pop(sequence)
        del self._prompts[bisect_left(self._prompts, prompt)]
        self._shared_cells -= self._longest_shared(prompt)

    def further_cells(self, token_lists: Iterable[list[int]]) -> int:
        """How many more cells it would count with these."""
        cells = 0
        previous: list[int] = []
        for tokens in sorted(token_lists):
            cells += len(tokens) - max(self._longest_shared(tokens), common_length(previous, tokens))
            previous = tokens
        return cells

    def _longest_shared(self, tokens: list[int]) -> int:
        place = bisect_left(self._prompts, tokens)
        neighbours = self._prompts[max(0, place - 1) : place + 1]
        return max((common_length(neighbour, tokens) for neighbour in neighbours), default=0)
