"""Where a sentence ends."""

import re
from collections.abc import Iterator

from llmkit.core.language import lexicon

_FINAL_MARKS = "!?。！？؟۔।॥։።"
_POSSIBLE_END = re.compile(r"(?P<spaced>[.!?…؟۔।॥։።]{1,9})[\"'”’)\]*_]{0,4}\s+|(?P<unspaced>[。！？]+)[”」』）]*\s*")
_DOTTED_LETTERS = re.compile(r"(?:\w\.)+\w")
_LONGEST_ABBREVIATION = 12


def ends_sentence(word: str, mark: str) -> bool:
    """Whether a sentence ends with `word` and the punctuation after it. An ellipsis is only a pause."""
    if mark == ".":
        return not _is_abbreviation(word)
    return any(character in _FINAL_MARKS for character in mark)


def sentences(text: str) -> Iterator[str]:
    """The sentences, and what trails off in an ellipsis. Nothing is lost: the pieces, joined, are the text."""
    start = 0
    for end in _POSSIBLE_END.finditer(text):
        before = text[max(start, end.start() - _LONGEST_ABBREVIATION) : end.start()]
        last_word = before.rpartition(" ")[2].lstrip("(\n")
        mark = end["spaced"] or end["unspaced"]
        if ends_sentence(last_word, mark) or ".." in mark or "…" in mark:
            yield text[start : end.end()]
            start = end.end()
    if text[start:]:
        yield text[start:]


def _is_abbreviation(word: str) -> bool:
    known = lexicon.anywhere()
    is_initial = len(word) == 1 and word.isupper() and word.lower() not in known.one_letter_words
    return is_initial or word.lower() in known.abbreviations or bool(_DOTTED_LETTERS.fullmatch(word))
