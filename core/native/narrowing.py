"""Cutting a row of logits down to the tokens that sampling can pick, in as few passes over the row as possible.

Each function gives a floor: the tokens whose logits are under it can be left out.
"""

import numpy as np

from llmkit.core.constraint import Logits

_COLUMNS = 2048
_USUAL_NUCLEUS_TOKENS = 256
# Every finite logit is at least this, so a floor that is raised to it leaves out just the forbidden tokens.
_LEAST_LOGIT = float(np.finfo(np.float32).min)


def top_k_floor(logits: Logits, count: int) -> float:
    """The `count` largest logits reach it, and a few more may.

    The row is folded into columns, whose maxima take one pass. If `count` columns reach a floor, as many tokens do.
    """
    if count >= len(logits):
        return _LEAST_LOGIT
    if count <= _COLUMNS // 2 and len(logits) >= 2 * _COLUMNS:
        logits = logits[: len(logits) // _COLUMNS * _COLUMNS].reshape(-1, _COLUMNS).max(axis=0)
    return max(float(np.partition(logits, -count)[-count]), _LEAST_LOGIT)


def top_p_floor(logits: Logits, largest: float, share: float) -> float:
    """The least logit of the fewest tokens that hold this share of the probability."""
    wanted = share * float(weights(logits, largest).sum())
    for count in (_USUAL_NUCLEUS_TOKENS, len(logits)):  # Sorting the whole row is slow, and seldom needed.
        ranked = np.sort(logits[logits >= top_k_floor(logits, count)])[::-1]
        held = np.cumsum(weights(ranked, largest), dtype=np.float64)
        if held[-1] >= wanted:
            return float(ranked[np.searchsorted(held, wanted)])
    return _LEAST_LOGIT


def weights(logits: Logits, largest: float, temperature: float = 1) -> Logits:
    """The probabilities, scaled so that the likeliest token has 1."""
    scaled: Logits = logits - np.float32(largest)
    if temperature != 1:
        scaled /= np.float32(temperature)
    return np.exp(scaled, out=scaled)
