"""When a faster copy of the weights is worth having.

Repacking takes time and doubles the weights' memory, so it waits for work that repays it. What it gains is counted in
tokens, since both the gain and the cost grow with the model's size.
"""

import math

from llmkit.core.native.backend import Work
from llmkit.core.plan.params import Params

_SMALL_STEP_TOKENS = 7
_TILE_TOKENS = 16  # Where the tiled kernel overtakes the repacked one, the two are level to the end of that tile.
_LOSS_IN_A_LARGE_STEP = 1 / 3.8  # For each token, where the gain in a small step is 1.
_REPAYING_TOKENS, _REPAYING_SMALL_STEP_TOKENS = 48, 160


class Repacking:
    def __init__(self, params: Params) -> None:
        self.is_allowed = params.repack
        self._max_step = params.max_repacked_step
        self._cost = _REPAYING_SMALL_STEP_TOKENS if self._max_step else _REPAYING_TOKENS
        self._past_gain = 0.0

    def record(self, step_tokens: int) -> None:
        """The past counts for no more than one repacking costs, so that a change of work is soon followed."""
        gain = self._past_gain + step_tokens * self._gain_per_token(step_tokens)
        self._past_gain = min(max(gain, -self._cost), self._cost)

    def is_wanted(self, work: Work, *, is_repacked: bool) -> bool:
        if not self.is_allowed:
            return False
        gain = self._past_gain
        gain += work.read_tokens * self._gain_per_token(work.read_tokens)
        gain += work.written_tokens * self._gain_per_token(work.sequences)
        return gain > -self._cost if is_repacked else gain >= self._cost

    def _gain_per_token(self, step_tokens: int) -> float:
        if not self._max_step:
            return 0.5 if step_tokens <= _SMALL_STEP_TOKENS else 1
        if step_tokens <= self._max_step:
            return 1
        is_level = step_tokens <= math.ceil(self._max_step / _TILE_TOKENS) * _TILE_TOKENS
        return 0 if is_level else -_LOSS_IN_A_LARGE_STEP
