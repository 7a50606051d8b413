"""A row of logits, folded into columns so that sampling needs only one pass over it.

That pass finds each column's maximum. The maxima then say which few columns hold the largest logits, and they bound
every token's probability, which is enough to draw from the whole row.
"""

import math

import numpy as np
from numpy.typing import NDArray

from llmkit.core.constraint import Logits

_COLUMNS = 2048
_FEW_COLUMNS = 128  # Reading more than these one by one is slower than a second pass.
_USUAL_NUCLEUS_TOKENS = 256
# Every finite logit is at least this, so a floor that is raised to it leaves out just the forbidden tokens.
_LEAST_LOGIT = float(np.finfo(np.float32).min)


class FoldedRow:
    def __init__(self, logits: Logits) -> None:
        self._logits = logits
        self._width = min(_COLUMNS, len(logits))
        whole_lines = len(logits) // self._width * self._width
        self._maxima = logits[:whole_lines].reshape(-1, self._width).max(axis=0)
        rest = logits[whole_lines:]
        self._maxima[: len(rest)] = np.maximum(self._maxima[: len(rest)], rest)
        self.largest = float(self._maxima.max())

    def reaching(self, floor: float) -> NDArray[np.intp]:
        """The indexes of the logits that are at least `floor`, in order."""
        columns = np.flatnonzero(self._maxima >= floor)
        if len(columns) > _FEW_COLUMNS:
            return np.flatnonzero(self._logits >= floor)
        indexes = np.add.outer(np.arange(0, len(self._logits), self._width), columns).ravel()
        indexes = indexes[indexes < len(self._logits)]
        return indexes[self._logits[indexes] >= floor]

    def top_k_floor(self, count: int) -> float:
        """The `count` largest logits reach it, and a few more may: if `count` columns reach it, as many tokens do."""
        if count >= len(self._logits):
            return _LEAST_LOGIT
        values = self._maxima if count <= self._width // 2 else self._logits
        return max(float(np.partition(values, -count)[-count]), _LEAST_LOGIT)

    def top_p_floor(self, share: float) -> float:
        """The least logit of the fewest tokens that hold this share of the probability."""
        weights = self._logits - np.float32(self.largest)
        wanted = share * float(np.exp(weights, out=weights).sum())
        for count in (_USUAL_NUCLEUS_TOKENS, len(self._logits)):  # Sorting the whole row is slow, and seldom needed.
            ranked = np.sort(self._logits[self.reaching(self.top_k_floor(count))])[::-1]
            held = np.cumsum(np.exp(ranked - np.float32(self.largest)), dtype=np.float64)
            if held[-1] >= wanted:
                return float(ranked[np.searchsorted(held, wanted)])
        return _LEAST_LOGIT

    def draw(self, temperature: float, random: "np.random.Generator") -> int:
        """An index from the row's softmax, by rejection sampling.

        A token is proposed as often as if it had its column's maximum, and kept by the share of that which it has.
        """
        bounds = np.exp((self._maxima.astype(np.float64) - self.largest) / temperature)
        lines = math.ceil(len(self._logits) / self._width)
        tries = 2 * lines  # One in `lines` is kept at the least.
        while True:
            columns = random.choice(self._width, tries, p=bounds / bounds.sum())
            indexes = random.integers(lines, size=tries) * self._width + columns
            exists = indexes < len(self._logits)
            indexes, columns = indexes[exists], columns[exists]
            shares = np.exp((self._logits[indexes].astype(np.float64) - self._maxima[columns]) / temperature)
            kept = indexes[random.random(len(indexes)) < shares]
            if len(kept):
                return int(kept[0])
