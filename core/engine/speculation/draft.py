"""Draft tokens, and prompt lookup, which finds them in a sequence's own text."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

_MATCH_LENGTHS = (8, 4, 3, 2, 1)


class DraftToken(NamedTuple):
    token: int
    source: str
    """Either "constraint", or "lookup" and the length of the match. Each source has an acceptance rate of its own."""


def prompt_lookup(tokens: Sequence[int], most: int) -> list[DraftToken]:
    """What followed the last time that the text ended as it does now."""
    # Searching bytes runs in C, which matters since a long context is searched at every step.
    ids = array("i", tokens)
    data, width = ids.tobytes(), ids.itemsize
    for length in _MATCH_LENGTHS:
        at = data.rfind(data[-width * length :], 0, len(data) - width)
        if at >= 0 and at % width == 0:
            start = at // width + length
            # A draft token counts only if those before it were right, and then the match is longer by as many.
            following = enumerate(tokens[start : start + most])
            return [DraftToken(token, _source(length + offset)) for offset, token in following]
    return []


def _source(matched_tokens: int) -> str:
    length = max(length for length in _MATCH_LENGTHS if length <= matched_tokens)
    return f"lookup{length}"
