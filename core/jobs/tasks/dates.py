"""The words that say when a task is due, and the date that they mean."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from llmkit.core.jobs.tasks.task import Task
from llmkit.core.language import lexicon
from llmkit.core.language.language import Language

_CONTEXT_CHARACTERS = 80
_FRIDAY = 4


@dataclass(frozen=True)
class Due:
    text: str
    parts: Mapping[str, str]
    """The groups of the language's pattern that matched. `[dates]` in en.toml says what each means."""
    language: Language
    is_deadline: bool = False
    """Whether a word such as "by" stands before it."""


def find_due(text: str, language: Language, *, is_deadline: bool = False) -> Due | None:
    """A stated deadline comes before a mere mention, and "the notes from Monday" is neither.

    `is_deadline` says that the text is one, as a cell under "Due" is.
    """
    if not language.dates:
        language = lexicon.fallback()
    words = language.dates
    first_mention = None
    for found in words.due.matches(text):
        before = text[max(0, found.start() - _CONTEXT_CHARACTERS) : found.start()]
        due = Due(found[0], {name: part for name, part in found.groupdict().items() if part}, language)
        if _is_of_something_else(due, before):
            continue
        if is_deadline or words.before_deadline.search(before):
            return replace(due, is_deadline=True)
        may_be_fraction = "numeric" in due.parts and not words.before_numeric.search(before)
        if not first_mention and not may_be_fraction:
            first_mention = due
    return first_mention


def _is_of_something_else(due: Due, before: str) -> bool:
    words = due.language.dates
    if words.before_other_date.search(before) or words.before_waived_date.search(before):
        return True
    return "today" in due.parts and bool(words.before_past_date.search(before))


def without_due(text: str, language: Language) -> str:
    due = find_due(text, language)
    return text.replace(due.text, "") if due else text


def with_due(task: Task, due: Due, today: date) -> Task:
    """An earlier date in its wording is replaced too."""
    old = find_due(task.task, due.language)
    wording = task.task
    if old and due.text not in wording:
        wording = wording.replace(old.text, due.text)
        wording = due.language.dates.needless_preposition.removed_from(wording)
    return replace(task, task=wording, due=due.text, due_date=due_date(due, today))


def due_date(due: Due, today: date) -> date | None:
    """None where the words name no single day, as "next week" and "3/4" do not."""
    parts = due.parts
    if "today" in parts:
        return today
    if "weekday" in parts:
        return _weekday(due, today)
    if "ordinal" in parts:
        return _day_of_month(int(parts["ordinal"]), today)
    if "numeric" in parts:
        return _numeric(parts["numeric"], due.language, today)
    if words := parts.get("calendar") or parts.get("relative"):
        return _parse(words, due.language, today)
    return _end_of_period(due, today)


def _weekday(due: Due, today: date) -> date | None:
    name = due.parts["weekday"].lower()
    weekday = next((index for index, start in enumerate(due.language.dates.weekdays) if name.startswith(start)), None)
    if weekday is None:
        return None
    if "next" in due.parts or "later" in due.parts:
        earliest = today + timedelta(days=7 - today.weekday())
    elif "this" in due.parts:
        earliest = today
    else:
        earliest = today + timedelta(days=1)
    return _on_or_after(earliest, weekday)


def _on_or_after(earliest: date, weekday: int) -> date:
    return earliest + timedelta(days=(weekday - earliest.weekday()) % 7)


def _day_of_month(number: int, today: date) -> date | None:
    from dateutil.relativedelta import relativedelta

    for months in range(3):  # This month's may be past, and the next month may be too short.
        day = today + relativedelta(months=months, day=number)
        if day >= today and day.day == number:
            return day
    return None


def _numeric(text: str, language: Language, today: date) -> date | None:
    first, second = map(int, re.findall(r"\d+", text)[:2])
    if "/" in text and first != second and max(first, second) <= 12:
        return None  # Either number could be the month.
    return _parse(text, language, today, "MDY" if second > 12 else "DMY")


def _end_of_period(due: Due, today: date) -> date | None:
    from dateutil.relativedelta import relativedelta

    ahead = 1 if "following" in due.parts else 0
    last_day = relativedelta(day=31)  # In a shorter month, this gives its last day.
    if "end_of_week" in due.parts:
        return _on_or_after(today + timedelta(weeks=ahead), _FRIDAY)
    if "end_of_month" in due.parts:
        return today + relativedelta(months=ahead) + last_day
    if "end_of_year" in due.parts:
        return date(today.year + ahead, 12, 31)
    if month := due.parts.get("end_of_named_month"):
        first_day = _parse(f"1 {month}", due.language, today.replace(day=1))
        return first_day + last_day if first_day else None
    return None


def _parse(words: str, language: Language, today: date, order: str | None = None) -> date | None:
    import dateparser
    from dateutil.relativedelta import relativedelta

    settings = {"RELATIVE_BASE": datetime.combine(today, time()), "TIMEZONE": "UTC"}
    if order:
        settings["DATE_ORDER"] = order
    parsed = dateparser.parse(words.lower(), languages=[language.code], settings=settings)
    if not parsed:
        return None
    # With no year, a date a little in the past is overdue, and one far in the past is next year's.
    has_year = re.search(r"\d{4}|\d+[/.]\d+[/.]\d+", words)
    if not has_year and parsed.date() < today - relativedelta(months=1):
        return parsed.date() + relativedelta(years=1)
    return parsed.date()
