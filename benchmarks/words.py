"""Comparing texts by their words alone."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import LCSseq, Levenshtein


def folded(text: str) -> list[str]:
    """The words without capitals or marks. An apostrophe does not part a word, so "don't" equals "dont"."""
    return re.findall(r"[^\W_]+", text.lower().replace("'", "").replace("’", ""))


def letters(text: str) -> str:
    return "".join(folded(text))


def bare(text: str) -> str:
    """The text as a speech recogniser without punctuation gives it. Marks inside a word, as in "3.5", stay."""
    return " ".join(re.sub(r'(?<!\S)[-.,;:?!…"“”()]+|[-.,;:?!…"“”()]+(?!\S)', "", text.lower()).split())


def word_errors(text: str, wanted: str) -> tuple[int, int]:
    """How many words must be added, dropped or changed to get the wanted text, and how many words that has."""
    return Levenshtein.distance(folded(text), folded(wanted)), len(folded(wanted))


def aligned(first: Sequence[str], second: Sequence[str]) -> list[tuple[int, int]]:
    """For each word that the two have in the same order, its place in the first and in the second."""
    blocks = LCSseq.editops(first, second).as_matching_blocks()
    return [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]


def ends_sentence(word: str) -> bool:
    return word.rstrip("\"'”’)").endswith((".", "?", "!"))
