"""How one request picks its tokens and when it stops."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

RANDOM_SEED = 0xFFFFFFFF
_MOST_PENALTY = 100.0
_USUAL_THOUGHT_TOKENS = 2048


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """Greedy by default. It is used as it is; see `only` for one that leaves a thought's values to the model.

    Values out of range are normalised. A negative temperature or top-k becomes 0, top-p and min-p are clamped to 0..1,
    and NaN becomes the default. A negative `max_tokens` is unlimited, while 0 writes nothing. With no seed, or
    0xFFFFFFFF, a random one is drawn and reported.
    """

    max_tokens: int | None = None
    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0
    repeat_penalty: float = 1.0
    seed: int | None = None
    stop: Sequence[str] = ()
    stop_tokens: Sequence[int] = ()
    presence_penalty: float = 0.0
    """Taken off the logit of each token that the reply has used, except inside JSON, a grammar or a tool call."""
    frequency_penalty: float = 0.0
    """Taken off a token's logit for each time that the reply has used it."""
    logit_bias: Mapping[int, float] | Sequence[tuple[int, float]] = ()
    """What to add to the logits of these token ids."""
    logprobs: int | None = None
    """Report each token's log-probability, and those of this many of the likeliest."""
    think_budget: int | None = None
    """The tokens after which a thought is closed."""
    reasoning_effort: str | None = None
    """For a chat template that takes one, such as "low" or "high"."""
    _chosen: tuple[str, ...] | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        stop = [self.stop] if isinstance(self.stop, str) else self.stop
        seed = RANDOM_SEED if self.seed is None else self.seed & 0xFFFFFFFF
        normal = {
            "max_tokens": None if self.max_tokens is None or self.max_tokens < 0 else self.max_tokens,
            "temperature": _clamp(self.temperature, math.inf, default=0.0),
            "top_k": int(_clamp(self.top_k, 2**31 - 1, default=0)),
            "top_p": _clamp(self.top_p, 1.0, default=1.0),
            "min_p": _clamp(self.min_p, 1.0, default=0.0),
            "repeat_penalty": self.repeat_penalty if 0 < self.repeat_penalty < math.inf else 1.0,
            "seed": None if seed == RANDOM_SEED else seed,
            "stop": tuple(filter(None, stop)),
            "stop_tokens": tuple(self.stop_tokens),
            "presence_penalty": _clamp(self.presence_penalty, _MOST_PENALTY, least=-_MOST_PENALTY, default=0.0),
            "frequency_penalty": _clamp(self.frequency_penalty, _MOST_PENALTY, least=-_MOST_PENALTY, default=0.0),
            "logit_bias": tuple(dict(self.logit_bias).items()),
            "logprobs": None if self.logprobs is None or self.logprobs < 0 else self.logprobs,
            "think_budget": None if self.think_budget is None or self.think_budget < 0 else self.think_budget,
        }
        for name, value in normal.items():
            object.__setattr__(self, name, value)

    @classmethod
    def only(cls, **values: Any) -> "Sampling":
        """With these values fixed. The others are greedy too, but for a thought, which takes the model's own."""
        return cls(**values, _chosen=tuple(values))

    def over(self, recommended: Mapping[str, Any]) -> "Sampling":
        """With the recommended values wherever `only` left the choice open."""
        if self._chosen is None:
            return self
        fixed = {*self._chosen, *self.changed()}
        return replace(self, **{name: value for name, value in recommended.items() if name not in fixed})

    def changed(self) -> dict[str, Any]:
        """The values that differ from their defaults."""
        defaults = vars(Sampling())
        return {name: value for name, value in vars(self).items() if value != defaults[name] and name != "_chosen"}

    @property
    def thought_tokens(self) -> int:
        return _USUAL_THOUGHT_TOKENS if self.think_budget is None else self.think_budget


def _clamp(value: float, most: float, *, least: float = 0.0, default: float) -> float:
    return default if math.isnan(value) else min(max(value, least), most)
