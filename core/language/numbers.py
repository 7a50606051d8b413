"""The numbers that a text states, in digits or in words, each with its place."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from llmkit.core.language import lexicon

# Countries differ in which marks group the thousands and which begins the decimals, so both readings are taken.
_FORMS = {
    ".": re.compile(r"([1-9]\d{0,2}(?:[,'’\s]\d{3})+|\d{1,2}(?:,\d\d)+,\d{3}|\d*)(?:\.(\d+))?"),
    ",": re.compile(r"([1-9]\d{0,2}(?:[.'’\s]\d{3})+|\d+)(?:,(\d+))?"),
}
_DIGITS = re.compile(r"(?:(?<!\S)\.)?\d+(?:[.,'’]\d+)*")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:[ \u00a0\u2009\u202f]\d{3})+(?:[.,]\d+)?(?!\d)")
_DECIMALS = re.compile(r"[.,]\d\d?$")
_LONGEST_DIGITS = 40
_CURRENCY = r"(?:[$€£¥₹]|[A-Z]{2,3})"
_MINUS_BEFORE = re.compile(r"(?<![\w)%−–-])[-−–](?:[$€£¥₹] ?|[A-Z]{2,3} ?)?$")
_MINUS_AFTER = re.compile(r"(?: ?[$€£])?[-−](?![\w−-])")
_BRACKET_BEFORE, _BRACKET_AFTER = re.compile(rf"\(({_CURRENCY} ?)?$"), re.compile(rf"( ?{_CURRENCY})?\)")
_SENTENCE_GOES_ON = re.compile(r"[.!?]|,? ?[a-z]")
_SCALE = re.compile(
    r" ?(?:(?P<e3>k|thousand|tsd|tausend|mil)|(?P<e6>m|mn|mio|mln|mill?i[oó]\w+|millones)"
    r"|(?P<e9>b|bn|mrd|billions?|mill?iard\w*))\b|(?P<e4>[万萬])|(?P<e8>[億亿])",
    re.IGNORECASE,
)
_CONTEXT_CHARACTERS = 8


@dataclass(frozen=True)
class StatedNumber:
    start: int
    end: int
    """These take in its sign and its scale."""
    digits: str
    readings: dict[str, Decimal]
    """Its size under each decimal mark that suits it: `1.250` is 1.25 under a point, and 1250 under a comma."""
    scale: int = 1
    """What a word or a letter behind it may multiply it by, as in `3.5M`."""
    minus: Literal["yes", "maybe", "no"] = "no"

    @property
    def sizes(self) -> set[Decimal]:
        return {value * scale for value in self.readings.values() for scale in (1, self.scale)}


def stated_numbers(text: str) -> list[StatedNumber]:
    """They can overlap: `2 500` is one number, and may also be two."""
    numbers = []
    for found in (*_SPACED_THOUSANDS.finditer(text), *_DIGITS.finditer(text)):
        if len(found[0]) > _LONGEST_DIGITS:
            continue
        if readings := _readings(found[0]):
            numbers.append(_with_sign_and_scale(text, found, readings))
        else:  # It is a date, a version or a list, whose parts are numbers.
            parts = re.compile(r"\d+").finditer(text, *found.span())
            numbers += [StatedNumber(*part.span(), part[0], _readings(part[0])) for part in parts]
    return sorted([*numbers, *_in_words(text)], key=lambda number: (number.start, -number.end))


def decimal_mark(text: str) -> str | None:
    """The mark that most of the text's numbers can only have, if there are such numbers."""
    forms = [_readings(digits) for digits in _DIGITS.findall(text) if len(digits) <= _LONGEST_DIGITS]
    points, commas = (sum(list(form) == [mark] for form in forms) for mark in ".,")
    if points == commas:
        return None
    return "." if points > commas else ","


def _readings(digits: str) -> dict[str, Decimal]:
    matches = {mark: form.fullmatch(digits) for mark, form in _FORMS.items()}
    return {
        mark: Decimal("0" + re.sub(r"\D", "", found[1]) + (f".{found[2]}" if found[2] else ""))
        for mark, found in matches.items()
        if found
    }


def _with_sign_and_scale(text: str, found: re.Match[str], readings: dict[str, Decimal]) -> StatedNumber:
    start, end = found.span()
    digits, scale, context = found[0], 1, max(0, start - _CONTEXT_CHARACTERS)
    if (word := _SCALE.match(text, end)) and word.lastgroup:
        end, scale = word.end(), 10 ** int(word.lastgroup[1:])
    if before := _MINUS_BEFORE.search(text, context, start):
        return StatedNumber(before.start(), end, digits, readings, scale, "yes")
    if (after := _MINUS_AFTER.match(text, end)) and _DECIMALS.search(digits):
        return StatedNumber(start, after.end(), digits, readings, scale, "yes")
    opening, closing = _BRACKET_BEFORE.search(text, context, start), _BRACKET_AFTER.match(text, end)
    if not opening or not closing:
        return StatedNumber(start, end, digits, readings, scale)
    # Accounts put a negative amount in brackets, but so does a sentence that adds a price: "a lamp ($24.50) and".
    is_aside = opening[1] or closing[1] or digits.isdigit() or _SENTENCE_GOES_ON.match(text, closing.end())
    return StatedNumber(opening.start(), closing.end(), digits, readings, scale, "maybe" if is_aside else "yes")


def _in_words(text: str) -> Iterator[StatedNumber]:
    from text_to_num import Token, find_numbers  # type: ignore[import-untyped]

    class Word(Token):  # type: ignore[misc]
        def __init__(self, spelling: str) -> None:
            self._spelling = spelling

        def text(self) -> str:
            return self._spelling

    words = list(re.finditer(r"\w+(?:-\w+)*|\S", text))
    spellings = [word[0].lower() for word in words]
    with suppress(ValueError):  # The library does not know every language.
        for found in find_numbers(list(map(Word, spellings)), lexicon.detect(spellings).code, 0):
            start, end, value = words[found.start].start(), words[found.end - 1].end(), Decimal(f"{found.value:.15g}")
            yield StatedNumber(start, end, text[start:end], dict.fromkeys(_FORMS, value))
