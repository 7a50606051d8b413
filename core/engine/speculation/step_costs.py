"""How long a step of so many tokens takes on this machine.

The backend's estimate holds for some processors and quantisations only, so it is corrected by the latest steps. Older
ones are forgotten: that follows a change in the machine's speed, and lets a size that was slow be tried again.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from statistics import median_low

_REMEMBERED_STEPS = 64


class StepCosts:
    def __init__(self, estimate: Callable[[int], float]) -> None:
        self._estimate = estimate
        self._latest: deque[tuple[int, float]] = deque(maxlen=_REMEMBERED_STEPS)
        """Each step's number of tokens, and its correction: its time divided by the estimate."""
        self._corrections: dict[int, float] = {}
        self._default_correction = 1.0

    def cost(self, tokens: int) -> float:
        """The unit is arbitrary, so costs can only be compared with each other."""
        return self._estimate(tokens) * self._corrections.get(tokens, self._default_correction)

    def needs_timing(self, tokens: int) -> bool:
        """Whether steps of other sizes have been timed lately, and none of this size."""
        return bool(self._latest) and tokens not in self._corrections

    def record(self, tokens: int, seconds: float) -> None:
        self._latest.append((tokens, seconds / self._estimate(tokens)))
        # Each median below takes a broader one as an extra sample, so that a single slow step changes nothing.
        overall = median_low(correction for _, correction in self._latest)
        # A size that has not been timed is taken to behave like the other steps of several tokens.
        several = [correction for size, correction in self._latest if size > 1]
        self._default_correction = median_low([overall, *several])
        by_size = defaultdict(list)
        for size, correction in self._latest:
            by_size[size].append(correction)
        self._corrections = {size: median_low([self._default_correction, *own]) for size, own in by_size.items()}
