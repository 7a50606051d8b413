"""How one request picks its tokens and when it stops."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

RANDOM_SEED = 0xFFFFFFFF


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """Greedy by default. Values out of range are normalised: see docs/api.md."""

    max_tokens: int | None = None
    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0
    repeat_penalty: float = 1.0
    seed: int | None = None
    stop: Sequence[str] = ()
    stop_tokens: Sequence[int] = ()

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
        }
        for name, value in normal.items():
            object.__setattr__(self, name, value)


def _clamp(value: float, most: float, *, default: float) -> float:
    return default if math.isnan(value) else min(max(value, 0.0), most)
