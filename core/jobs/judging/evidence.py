"""What the models say about one text."""

from collections.abc import Sequence
from typing import NamedTuple

from llmkit.core.request import Vector


class Evidence(NamedTuple):
    scores: Vector
    """One for each label or condition, in the unit of log-probabilities."""
    prompt_tokens: int = 0
    cached_tokens: int = 0


def joined(scores: Vector, parts: Sequence[Evidence]) -> Evidence:
    """These scores for a whole text, with the tokens of all its pieces."""
    return Evidence(scores, sum(part.prompt_tokens for part in parts), sum(part.cached_tokens for part in parts))
