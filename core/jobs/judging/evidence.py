"""What the models say about one text."""

from typing import NamedTuple

from llmkit.core.request import Vector


class Evidence(NamedTuple):
    scores: Vector
    """One for each label or condition, in the unit of log-probabilities."""
    prompt_tokens: int = 0
    cached_tokens: int = 0
