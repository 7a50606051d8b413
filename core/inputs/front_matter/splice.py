"""An edit to a text that leaves every other character as it is."""

from collections.abc import Iterable
from typing import NamedTuple


class Splice(NamedTuple):
    """`text` in place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str


def insertion(at: int, text: str) -> Splice:
    return Splice(at, at, text)


def applied(text: str, splices: Iterable[Splice]) -> str:
    """The splices are in the order of the text. The last is applied first, so that the earlier positions hold."""
    for splice in reversed(list(splices)):
        text = text[: splice.start] + splice.text + text[splice.end :]
    return text


def inverted(text: str, splices: Iterable[Splice]) -> list[Splice]:
    """The splices that lead from `applied(text, splices)` back to `text`."""
    inverse = []
    shift = 0
    for start, end, new in splices:
        inverse.append(Splice(start + shift, start + shift + len(new), text[start:end]))
        shift += len(new) - (end - start)
    return inverse
