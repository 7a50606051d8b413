"""When a faster copy of the weights is worth having.

Repacking takes time and doubles the weights' memory, so it waits for work that repays it. What it gains is counted in
tokens, since both the gain and the cost grow with the model's size.
"""

from llmkit.core.native.backend import Work
from llmkit.core.plan.params import Params

# On x86, llama.cpp has a tiled kernel for K-quants that are not repacked. It takes steps of 8 tokens or more, keeps up
# with the repacked kernel until 16, and is faster beyond.
_SMALL_STEP_TOKENS, _EVEN_STEP_TOKENS = 7, 16
_LOSS_IN_A_LARGE_STEP = 1 / 3.8  # For each token, where the gain in a small step is 1.
_REPAYING_TOKENS, _REPAYING_SMALL_STEP_TOKENS = 48, 160


class Repacking:
    def __init__(self, params: Params) -> None:
        self.is_allowed = params.repack
        self._helps_large_steps = params.repack_helps_batches
        self._cost = _REPAYING_TOKENS if self._helps_large_steps else _REPAYING_SMALL_STEP_TOKENS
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
        if self._helps_large_steps:
            return 0.5 if step_tokens <= _SMALL_STEP_TOKENS else 1
        if step_tokens <= _SMALL_STEP_TOKENS:
            return 1
        return 0 if step_tokens <= _EVEN_STEP_TOKENS else -_LOSS_IN_A_LARGE_STEP
