"""Windows: overlapping stretches of a long text, each of which knows its place."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from llmkit.core.language.chunking import split

_PARTS_IN_A_WINDOW = 8


class Window(NamedTuple):
    start: int
    text: str


def windows(text: str, limit: int, size: Callable[[str], int]) -> Iterator[Window]:
    """Stretches of at most about `limit` in `size`, which together cover the text.

    Each begins with the end of the one before it, up to an eighth of the limit, so that what stands across a cut is
    whole in one of them.
    """
    overlap = max(1, limit // _PARTS_IN_A_WINDOW)
    start, carried = 0, ""
    for piece in split(text, max(1, limit - overlap), size):
        yield Window(start - len(carried), carried + piece)
        start += len(piece)
        carried = _ending(piece, overlap, size)


def _ending(text: str, limit: int, size: Callable[[str], int]) -> str:
    ending = ""
    for part in reversed(list(split(text, max(1, limit // 2), size))):
        if size(part + ending) > limit:
            break
        ending = part + ending
    return ending
