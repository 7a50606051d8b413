"""Locate: finding what a model wrote in its source. The answer is the source's own span, or nothing.

Words are found whatever their case, accents, spacing and punctuation, and else nearly. Numbers and dates are found by
their value. Each method gives all the places, and the caller chooses among them.
"""

from bisect import bisect_left, bisect_right
from datetime import date
from decimal import Decimal
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import regex

from llmkit.core.language import lexicon
from llmkit.core.language.dates import DateOrder, StatedDate, shown_order, stated_dates
from llmkit.core.language.numbers import StatedNumber, decimal_mark, stated_numbers
from llmkit.core.language.spelling import UNSPACED_SCRIPTS, folded

# A number, a run of letters, or one letter of a script that has no spaces. A span cuts none of them.
_WORD = regex.compile(rf"\d+(?:[.,]\d+)*|[{UNSPACED_SCRIPTS}]\p{{M}}*|(?:[^\P{{L}}{UNSPACED_SCRIPTS}]\p{{M}}*)+")
_YEAR_FIRST_SCRIPTS = regex.compile(r"[\p{Han}\p{Hangul}]")
_LEAST_LIKENESS = 80
_SHORTEST_NEAR_LETTERS = 5
_EDGE_WORDS = 4


class Span(NamedTuple):
    start: int
    end: int


class Source:
    def __init__(self, text: str, *, date_order: DateOrder | None = None, is_foreign: bool = False) -> None:
        """`date_order` is for a text whose own dates show none. `is_foreign` says that it is not in English."""
        self.text = text
        self._given_order = date_order
        self._is_known_foreign = is_foreign

    def spans(self, written: str) -> list[Span]:
        """The places of these words, by the closest kind of match that finds any."""
        if not (written := written.strip()):
            return []
        return self._exact(written) or self._alike(written) or self._same_value(written) or self._near(written)

    def exactly(self, words: str) -> list[Span]:
        """The places of these very words, whatever their case and punctuation."""
        return self._alike(words)

    def numbers(self, written: str) -> list[tuple[Span, Decimal]]:
        """The places of this number, each with the value and the sign that it has there."""
        if not (wanted := max(stated_numbers(written), key=lambda each: each.end - each.start, default=None)):
            return []
        sizes = {value * wanted.scale for value in wanted.readings.values()}
        copies = [each for each in self._numbers if each.digits == wanted.digits and each.sizes & sizes]
        found = copies or [each for each in self._numbers if each.sizes & sizes]
        same_sign = [each for each in found if (each.minus == "no") == (wanted.minus == "no")]
        return [(Span(each.start, each.end), self._value(each, sizes, wanted)) for each in same_sign or found]

    def dates(self, written: str) -> list[tuple[Span, date | None]]:
        """The places of this date, each with its day. That is None where it could be either of two."""
        spans = self._exact(written.strip()) or self._alike(written)
        found = [each for each in self._dates if any(each.start < end and start < each.end for start, end in spans)]
        if len(found) > len(spans):  # The words are those of several dates, such as a period.
            return []
        return [(Span(each.start, each.end), each.day(self.date_order)) for each in found or self._same_day(written)]

    @cached_property
    def date_order(self) -> DateOrder | None:
        """From its dates in numbers, else as given, else from its language, else from its other dates."""
        if order := shown_order(self._dates, numeric=True) or self._given_order:
            return order
        if _YEAR_FIRST_SCRIPTS.search(self.text):
            return "ymd"
        if self._is_foreign or decimal_mark(self.text) == ",":
            return "dmy"
        return shown_order(self._dates, numeric=False)

    @cached_property
    def decimal_mark(self) -> str:
        has_comma_language = self._is_foreign and not _YEAR_FIRST_SCRIPTS.search(self.text)
        return decimal_mark(self.text) or ("," if has_comma_language else ".")

    def _exact(self, written: str) -> list[Span]:
        found = (Span(*each.span()) for each in regex.finditer(regex.escape(written), self.text) if written)
        return [span for span in found if not any(map(self._is_inside_word, span))]

    def _alike(self, written: str) -> list[Span]:
        key, spans = _key(written), []
        at = self._key.find(key) if key else -1
        while at >= 0:
            first, after = (bisect_left(self._key_starts, edge) for edge in (at, at + len(key)))
            if (self._key_starts[first], self._key_starts[after]) == (at, at + len(key)):
                spans.append(self._span(first, after, written))
            at = self._key.find(key, at + 1)
        return spans

    def _same_value(self, written: str) -> list[Span]:
        """A model may write "4" for "four", or a date in its ISO form."""
        if dates := self._same_day(written):
            return [Span(each.start, each.end) for each in dates]
        is_number = any((each.start, each.end) == (0, len(written)) for each in stated_numbers(written))
        return [span for span, _ in self.numbers(written)] if is_number else []

    def _near(self, written: str) -> list[Span]:
        """A model that copies may mend a typo, or leave out or add a word."""
        key = _key(written)
        if sum(map(str.isalpha, key)) < _SHORTEST_NEAR_LETTERS or not self._words:
            return []
        from rapidfuzz import fuzz

        if not (best := fuzz.partial_ratio_alignment(key, self._key)):
            return []
        starts = self._key_starts
        firsts, afters = (_around(bisect_left(starts, at), len(starts)) for at in (best.dest_start, best.dest_end))
        likeness, first, after = max(
            (fuzz.ratio(key, self._key[starts[first] : starts[after]]), first, after)
            for first in firsts
            for after in afters
        )
        return [self._span(first, after, written)] if likeness >= _LEAST_LIKENESS else []

    def _same_day(self, written: str) -> list[StatedDate]:
        if len(dates := stated_dates(written)) != 1:
            return []
        days = set(dates[0].readings.values())
        return [each for each in self._dates if days.intersection(each.readings.values())]

    def _span(self, first: int, after: int, written: str) -> Span:
        """These words, with the marks before and behind them that the model wrote too, such as `$` or `)`."""
        start, end = self._words[first].start, self._words[after - 1].end
        words = list(_WORD.finditer(written))
        for mark in reversed(written[: words[0].start()].strip()):
            start -= self.text.endswith(mark, 0, start)
        for mark in written[words[-1].end() :].strip():
            end += self.text.startswith(mark, end)
        return Span(start, end)

    def _value(self, number: StatedNumber, sizes: set[Decimal], wanted: StatedNumber) -> Decimal:
        readings = sorted(number.readings.items(), key=lambda reading: reading[0] != self.decimal_mark)
        size = next(value * scale for _, value in readings for scale in (number.scale, 1) if value * scale in sizes)
        is_negative = number.minus == "yes" or (number.minus == "maybe" and wanted.minus != "no")
        return -size if is_negative else size

    def _is_inside_word(self, position: int) -> bool:
        index = bisect_right(self._words, Span(position, position)) - 1
        return index >= 0 and self._words[index].start < position < self._words[index].end

    @cached_property
    def _words(self) -> list[Span]:
        return [Span(*word.span()) for word in _WORD.finditer(self.text)]

    @cached_property
    def _word_keys(self) -> list[str]:
        return [folded(self.text[start:end]) for start, end in self._words]

    @cached_property
    def _key(self) -> str:
        return "".join(self._word_keys)

    @cached_property
    def _key_starts(self) -> list[int]:
        """Where each word begins in `_key`, and where the last one ends."""
        return [0, *accumulate(map(len, self._word_keys))]

    @cached_property
    def _numbers(self) -> list[StatedNumber]:
        return stated_numbers(self.text)

    @cached_property
    def _dates(self) -> list[StatedDate]:
        return stated_dates(self.text)

    @cached_property
    def _is_foreign(self) -> bool:
        return self._is_known_foreign or lexicon.is_foreign(self.text)


def _key(text: str) -> str:
    return "".join(map(folded, _WORD.findall(text)))


def _around(index: int, count: int) -> range:
    return range(max(0, index - _EDGE_WORDS), min(count, index + _EDGE_WORDS + 1))
