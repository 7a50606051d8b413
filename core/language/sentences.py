"""Cutting text at natural boundaries. Nothing is lost: the pieces, joined, are the text."""

import re
from collections.abc import Callable, Iterator

ABBREVIATION = re.compile(
    r"(?:mrs?|ms|dr|prof|st|vs|jr|sr|inc|corp|co|ltd|approx|fig|cf|jan|feb|aug|sept?|oct|nov|dec|(?:\w\.)+\w)",
    re.IGNORECASE,
)


def sentences(text: str) -> Iterator[str]:
    start = 0
    for end in re.finditer(r"[.!?…]{1,9}[\"'”’)\]*_]{0,4}\s+|[。！？]+[”」』）]*\s*", text):
        last_word = text[max(start, end.start() - 12) : end.start()].rpartition(" ")[2].lstrip("(\n")
        is_initial = len(last_word) == 1 and last_word.isupper() and last_word != "I"
        if not (end[0].rstrip() == "." and (is_initial or ABBREVIATION.fullmatch(last_word))):
            yield text[start : end.end()]
            start = end.end()
    if text[start:]:
        yield text[start:]


def _after(pattern: str) -> Callable[[str], Iterator[str]]:
    return lambda text: filter(None, re.split(pattern, text))


def _halves(text: str) -> Iterator[str]:
    return iter((text[: len(text) // 2], text[len(text) // 2 :]))


_BOUNDARIES = (_after(r"(?<=\n\n)(?!\n)"), sentences, _after(r"(?<=\n)"), _after(r"(?<=[\s，、])(?=\S)"), _halves)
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
    measured = size(text) if len(text) <= limit * _MOST_CHARACTERS_A_TOKEN else limit + 1
    if measured <= limit or len(text) == 1:
        yield text, measured
    else:
        for part in _BOUNDARIES[level](text):
            yield from _parts(part, limit, size, min(level + 1, len(_BOUNDARIES) - 1))
