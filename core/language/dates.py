"""The whole dates that a text states, each with its place, and whether the text puts the day or the month first."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import islice
from typing import Literal, TypeAlias

from llmkit.core.language.spelling import folded

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]

_MONTH, _YEAR = r"(?P<month>[^\W\d_][^\s\d.,/-]{1,14})\.?", r"['’]?(?P<year>\d{4}|\d\d(?![.:]\d))(?!\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|[.º°])?"
_LINK = r"[\s,/-]{0,3}(?:(?:day of|of|del?)\s)?"
_NUMERIC = re.compile(r"(?<!\d)(?<!\d[./])(\d{4}|\d\d?)([./-]|\. | / | - )(\d\d?)\2(\d{4}|\d\d?)(?![./]?\d)")
_NAMED: Mapping[DateOrder, re.Pattern[str]] = {
    "dmy": re.compile(rf"(?<![\d:])(?={_DAY}{_LINK}{_MONTH}{_LINK}{_YEAR})", re.IGNORECASE),
    "mdy": re.compile(rf"\b(?={_MONTH}[\s/-]{{0,3}}{_DAY}[\s,/-]{{1,3}}{_YEAR})", re.IGNORECASE),
    "ymd": re.compile(rf"(?<!\d)(?=(?P<year>\d{{4}})\.?[\s/-]{_MONTH}[\s/-](?P<day>\d\d?)(?!\d))"),
}
_YEAR_FIRST = (
    re.compile(r"(?<!\d)(\d{4})\s?[年년]\s?(\d\d?)\s?[月월]\s?(\d\d?)\s?[日일号]?"),
    re.compile(r"(?<![\w-])((?:19|20)\d\d)(\d\d)(\d\d)(?![\w-])"),
)
_MONTHS = "january february march april may june july august september october november december"
_COMMONEST_LANGUAGES = 60
_FIRST_YEAR, _LAST_YEAR = 1000, 2199
# POSIX reads a year of two digits in the same way.
_FIRST_SHORT_YEAR = 69


@dataclass(frozen=True)
class StatedDate:
    start: int
    end: int
    readings: dict[DateOrder, date]
    """The day under each order that gives one."""
    is_numeric: bool = False

    def day(self, order: DateOrder | None) -> date | None:
        """None if it could be either of two days."""
        if order is not None and order in self.readings:
            return self.readings[order]
        # Only a text that is known to put the year first does so with a year of two digits.
        days = {day for each, day in self.readings.items() if each != "ymd"} or set(self.readings.values())
        return days.pop() if len(days) == 1 else None


def stated_dates(text: str) -> list[StatedDate]:
    """Those with a day, a month and a year, in order."""
    found = [each for each in (*_numeric(text), *_named(text)) if each.readings]
    dates: list[StatedDate] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if not dates or dates[-1].end <= each.start:
            dates.append(each)
        elif each.end - each.start > dates[-1].end - dates[-1].start:  # "Room 2, May 14, 2026" has no 2 May 2014.
            dates[-1] = each
    return dates


def shown_order(dates: list[StatedDate], *, numeric: bool) -> DateOrder | None:
    """The order of those in numbers, or else of those with a month's name, that can have only one, if they agree."""
    orders = [set(each.readings) - {"ymd"} for each in dates if each.is_numeric == numeric]
    certain = {order for each in orders if len(each) == 1 for order in each}
    return certain.pop() if len(certain) == 1 else None


def _numeric(text: str) -> Iterator[StatedDate]:
    for found in _NUMERIC.finditer(text):
        first, mark, second, third = found.groups()
        days: dict[DateOrder, date | None] = {"dmy": _day(third, second, first), "mdy": _day(third, first, second)}
        if "." in mark and days["dmy"]:  # The countries that put the month first do not write dates with dots.
            del days["mdy"]
        days["ymd"] = _day(first, second, third)
        yield StatedDate(*found.span(), {order: day for order, day in days.items() if day}, is_numeric=True)
    for pattern in _YEAR_FIRST:
        for found in pattern.finditer(text):
            if day := _day(*found.groups()):
                yield StatedDate(*found.span(), {"ymd": day}, is_numeric=True)


def _named(text: str) -> Iterator[StatedDate]:
    for order, pattern in _NAMED.items():
        for found in pattern.finditer(text):
            month = _month_numbers().get(folded(found["month"]))
            if month and (day := _day(found["year"], str(month), found["day"])):
                yield StatedDate(found.start(), max(found.end("year"), found.end("day")), {order: day})


def _day(year: str, month: str, day: str) -> date | None:
    if len(year) == 1 or len(day) > 2:
        return None
    number = int(year)
    if len(year) == 2:
        number += 1900 if number >= _FIRST_SHORT_YEAR else 2000
    with suppress(ValueError):
        return date(number, int(month), int(day)) if _FIRST_YEAR <= number <= _LAST_YEAR else None
    return None


@cache
def _month_numbers() -> Mapping[str, int]:
    """Where two languages give one name to different months, the commoner language wins."""
    from dateparser.languages.loader import default_loader

    numbers: dict[str, int] = {}
    for locale in islice(default_loader.get_locales(), _COMMONEST_LANGUAGES):
        for number, month in enumerate(_MONTHS.split(), 1):
            for name in locale.info.get(month, ()):
                numbers.setdefault(folded(name), number)
    return numbers
