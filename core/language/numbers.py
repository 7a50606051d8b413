"""The numbers that a text states, in digits or in words."""

import re
from contextlib import suppress
from decimal import Decimal
from unicodedata import normalize

from llmkit.core.language import lexicon

# Countries differ in which marks group the thousands and which begins the decimals, so both readings are taken.
_WITH_DECIMAL_POINT = re.compile(r"(\d{1,3}(?:[,'’ ]\d{3})+(?!\d)|\d{1,2}(?:,\d\d)+,\d{3}(?!\d)|\d+)(?:\.(\d+))?")
_WITH_DECIMAL_COMMA = re.compile(r"(\d{1,3}(?:[.'’ ]\d{3})+(?!\d)|\d+)(?:,(\d+))?")
_WRITTEN = re.compile(r"(?P<minus>(?<![\w)])[-−][$€£¥]?)?(?P<digits>(?:(?<![\w.])\.)?\d+(?:[.,'’]\d+)*)")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)")
_DIGITS_TIMES_WORD = re.compile(r"(\d+(?:[.,]\d+)?) (1000|1000000|1000000000)\b")
_LONGEST_DIGITS = 40


def stated_numbers(text: str) -> set[Decimal]:
    """Every value that a reader could take from it: `1.250` gives 1.25 and 1250, and `2 million` 2000000."""
    text = normalize("NFKC", text)
    in_digits = _words_as_digits(text)
    numbers: set[Decimal] = set()
    for found in (*_WRITTEN.finditer(text), *_WRITTEN.finditer(in_digits)):
        values = _readings(found["digits"])
        numbers.update(values)
        if found["minus"]:  # It may also be a dash, so the positive value stays.
            numbers.update(-value for value in values)
    for spaced in _SPACED_THOUSANDS.findall(text):
        numbers.update(_readings(spaced))
    for digits, factor in _DIGITS_TIMES_WORD.findall(in_digits):
        if f"{digits} {factor}" not in text:
            numbers.update(value * int(factor) for value in _readings(digits))
    return numbers


def _readings(digits: str) -> list[Decimal]:
    if len(digits) > _LONGEST_DIGITS:
        return []
    if digits.startswith("."):
        digits = f"0{digits}"
    whole = filter(None, (form.fullmatch(digits) for form in (_WITH_DECIMAL_POINT, _WITH_DECIMAL_COMMA)))
    values = [Decimal(re.sub(r"\D", "", found[1]) + (f".{found[2]}" if found[2] else "")) for found in whole]
    # What is no number under either reading is a date, a version or a list, whose parts are numbers.
    return values or [Decimal(part) for part in re.findall(r"\d+", digits)]


def _words_as_digits(text: str) -> str:
    from text_to_num import alpha2digit  # type: ignore[import-untyped]

    language = lexicon.detect(re.findall(r"\w+", text.casefold()))
    with suppress(ValueError):  # The library does not know every language.
        return str(alpha2digit(text, language.code, 0))
    return text
