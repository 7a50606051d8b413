"""Cutting a long text into pieces of a limited size. Nothing is lost: the pieces, joined, are the text."""

import re
from collections.abc import Callable, Iterable, Iterator

from llmkit.core.language.sentences import sentences

_MOST_CHARACTERS_A_TOKEN = 32


def split(text: str, limit: int, size: Callable[[str], int]) -> Iterator[str]:
    """Pieces of at most about `limit` in `size`, cut at paragraphs if possible, else sentences, lines or words."""
    piece, total = "", 0
    for part, part_size in _parts(text, limit, size, level=0):
        if piece and total + part_size > limit:
            yield piece
            piece, total = "", 0
        piece, total = piece + part, total + part_size
    if piece:
        yield piece


def _parts(text: str, limit: int, size: Callable[[str], int], level: int) -> Iterator[tuple[str, int]]:
    # Measuring means tokenizing, which is wasted on a text that is plainly too long.
    measured = size(text) if len(text) <= limit * _MOST_CHARACTERS_A_TOKEN else limit + 1
    if measured <= limit or len(text) == 1:
        yield text, measured
        return
    for part in _CUTS[level](text):
        if part:
            yield from _parts(part, limit, size, min(level + 1, len(_CUTS) - 1))


def _paragraphs(text: str) -> list[str]:
    return re.split(r"(?<=\n\n)(?!\n)", text)


def _lines(text: str) -> list[str]:
    return re.split(r"(?<=\n)", text)


def _words(text: str) -> list[str]:
    return re.split(r"(?<=[\s，、])(?=\S)", text)


def _halves(text: str) -> list[str]:
    middle = len(text) // 2
    return [text[:middle], text[middle:]]


_CUTS: tuple[Callable[[str], Iterable[str]], ...] = (_paragraphs, sentences, _lines, _words, _halves)
