"""Finding the numbers among words, whether those are number words or digits already."""

import re
from dataclasses import dataclass, replace

from llmkit.core.jobs.cleanup.words import Word, phrase_length
from llmkit.core.language import lexicon
from llmkit.core.language.language import Language

_DIGITS = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d{1,15})(?:\.\d{1,15})?")


@dataclass(frozen=True)
class Number:
    start: int
    end: int
    text: str
    """In digits."""
    value: float
    is_ordinal: bool = False
    scale: str = ""
    """A word such as "million", which stays a word."""
    is_exact: bool = True
    """False for "a hundred times" and "a few thousand"."""

    def is_whole_between(self, least: int, most: int) -> bool:
        return not (self.is_ordinal or self.scale) and self.text.isdigit() and least <= self.value <= most

    @property
    def grouped(self) -> str:
        digits = f"{int(self.text):,}" if self.text.isdigit() and not self.text.startswith("0") else self.text
        return f"{digits} {self.scale}".rstrip()


@dataclass
class _Token:
    """What the library asks of a word."""

    key: str
    follows_mark: bool

    def text(self) -> str:
        return self.key

    def nt_separated(self, previous: "_Token") -> bool:
        return self.follows_mark

    def not_a_number_part(self) -> bool:
        return False


def spoken_numbers(words: list[Word], language: Language) -> list[Number]:
    from text_to_num import find_numbers  # type: ignore[import-untyped]

    forms, grammar = language.spoken_forms, lexicon.grammar(language)
    tokens = [
        _Token(word.key if _may_be_number_word(words, at, language) else "_", bool(at and words[at - 1].mark))
        for at, word in enumerate(words)
    ]
    try:
        found = find_numbers(tokens, language.code, 0)
    except ValueError:  # The library does not know every language.
        return []
    numbers = [Number(each.start, each.end, each.text, each.value, each.is_ordinal) for each in found]
    for at, word in enumerate(words):
        if forms and not word.is_fixed and _DIGITS.fullmatch(word.text):
            numbers.append(Number(at, at + 1, word.text, float(word.text.replace(",", "")), is_exact=False))
    finished = []
    for number in sorted(numbers, key=lambda number: number.start):
        start, end = number.start, number.end
        if words[end - 1].key in grammar.list_links:
            end -= 1
        if end < len(words) and words[end].key in forms.scales and not words[end - 1].mark:
            number, end = replace(number, scale=words[end].key), end + 1
        if words[start].key in forms.round_numbers:
            has_article = start > 0 and words[start - 1].key in forms.one and not words[start - 1].mark
            number = replace(number, is_exact=has_article and end - start > 1)
            if not has_article:
                continue
            start -= 1
        finished.append(replace(number, start=start, end=end))
    return finished


def _may_be_number_word(words: list[Word], at: int, language: Language) -> bool:
    forms, word = language.spoken_forms, words[at]
    following = words[at + 1].key if at + 1 < len(words) and not word.mark else ""
    if word.is_fixed or word.key in forms.not_numbers:
        return False
    if any(phrase_length(words, start, forms.not_decimals) for start in range(max(0, at - 3), at + 1)):
        return False
    if word.key in forms.scales:  # It is a part of the number only if more follows: "two million and five".
        goes_on = [other.key for other in words[at + 1 : at + 3] if other.key not in language.grammar.list_links][:1]
        is_decimal = any(other.key in language.grammar.number_links for other in words[max(0, at - 3) : at])
        return bool(following and goes_on) and language.grammar.is_number(goes_on[0]) and not is_decimal
    if word.key in forms.ordinals_that_are_units:
        is_day = any(other.key in language.grammar.months for other in words[max(0, at - 3) : at + 3])
        return is_day or not following or language.grammar.is_function_word(following)
    return True
