"""The words that say when a task is due, and the date that they mean."""

import re
from datetime import date, datetime, time

from llmkit.core.language.lexicon import MONTHS

_DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?-i:Mon|Tues?|Wed|Thu(?:rs?)?|Fri)"
_MONTH = "(?:" + "|".join(sorted(MONTHS)) + r"|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?)"
_NTH = r"\d{1,2}(?:st|nd|rd|th)?"
_COUNT = r"\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten|twelve"
_DUE = re.compile(
    rf"""(?<![\w/.-])(?:
    (?:(?:{_DAY}),?\s+)?(?P<calendar>(?:{_MONTH}\s+(?:the\s+)?{_NTH}|{_NTH}\.?\s+(?:of\s+)?{_MONTH})(?:,?\s+20\d\d)?
        |\d{{4}}-\d\d-\d\d)
    |(?P<numeric>\d{{1,2}}/\d{{1,2}}(?:/(?:\d\d){{1,2}})?|\d{{1,2}}\.\d{{1,2}}\.(?:\d\d){{1,2}})
    |(?P<relative>(?:the\s+)?day\s+after\s+tomorrow|tomorrow|(?:with)?in\s+(?:{_COUNT})\s+(?:day|week|month|year)s?)
    |(?P<today>today|tonight|this\s+(?:morning|afternoon|evening)|eod|cob|end\s+of\s+(?:the\s+)?day)
    |end\s+of\s+(?:the\s+|this\s+|(?P<following>next)\s+)?(?P<period>week|month|year|{_MONTH})
    |(?:(?P<next>next(?:\s+week(?:\s+on)?)?)\s+|this\s+)?(?P<weekday>{_DAY})(?P<later>\s+next\s+week)?
    |the\s+(?P<ordinal>\d{{1,2}})(?:st|nd|rd|th)(?!\s+(?!at\b|and\b|or\b)\w)
    |(?:next|this)\s+(?:week(?:end)?|month|quarter|year)|asap|(?:the\s+)?next\s+meeting
    |(?:(?<=by\s)|(?<=before\s))(?:noon|midnight|\d{{1,2}}(?::\d\d)?\s?[ap]m|\d{{1,2}}:\d\d)
    )(?![\w/]|['’]s)""",
    re.IGNORECASE | re.VERBOSE,
)
_DEADLINE = re.compile(r"\b(?:by|before|until|till|due|deadline)\W+(?:(?:on|the|is)\s+)?$", re.IGNORECASE)
_NOT_DUE = re.compile(
    r"\b(?:from|since|last|about|dated|every|discussed(?: on)?|said(?: on)?)\s+(?:the\s+)?$", re.IGNORECASE
)


def find_due(text: str) -> re.Match[str] | None:
    """A stated deadline comes before a mere mention, and "the notes from Monday" is neither."""

    def before(found: re.Match[str]) -> str:
        return text[max(0, found.start() - 24) : found.start()]

    def is_date(found: re.Match[str]) -> bool:  # "1/2" may be a half.
        return not found["numeric"] or bool(_DEADLINE.search(before(found)) or before(found).endswith("on "))

    mentions = [found for found in _DUE.finditer(text) if is_date(found) and not _NOT_DUE.search(before(found))]
    return max(mentions, key=lambda found: bool(_DEADLINE.search(before(found))), default=None)


def due_date(due: re.Match[str], today: date) -> date | None:
    """None where the words name no single day, as "next week" and "3/4" do not."""
    from dateutil.relativedelta import FR, relativedelta

    if due["today"]:
        return today
    if due["weekday"]:
        wanted = _DAYS.index(due["weekday"][:3].lower())
        if due["next"] or due["later"]:
            return today + relativedelta(days=7 - today.weekday(), weekday=wanted)
        return today + relativedelta(days=not due[0].lower().startswith("this"), weekday=wanted)
    if due["ordinal"]:
        days = (today + relativedelta(months=months, day=int(due["ordinal"])) for months in range(3))
        return next((day for day in days if day >= today and day.day == int(due["ordinal"])), None)
    if period := (due["period"] or "").lower():
        ahead = int(bool(due["following"]))
        if period == "week":
            return today + relativedelta(weeks=ahead, weekday=FR)
        if period in ("month", "year"):
            return (
                today
                + (relativedelta(months=ahead) if period == "month" else relativedelta(years=ahead, month=12))
                + relativedelta(day=31)
            )
        month = _parse(f"1 {period}", today.replace(day=1))
        return month and month + relativedelta(day=31)
    if due["numeric"]:
        first, second = map(int, re.split("[/.]", due["numeric"])[:2])
        if "/" in due["numeric"] and first != second and max(first, second) <= 12:
            return None
        return _parse(due["numeric"], today, "MDY" if second > 12 else "DMY")
    words = due["calendar"] or due["relative"]
    return _parse(words.lower().replace("within", "in"), today) if words else None


def _parse(words: str, today: date, order: str | None = None) -> date | None:
    import dateparser
    from dateutil.relativedelta import relativedelta

    settings = {"RELATIVE_BASE": datetime.combine(today, time()), "TIMEZONE": "UTC"} | (
        {"DATE_ORDER": order} if order else {}
    )
    parsed = dateparser.parse(words, languages=["en"], settings=settings)
    if not parsed:
        return None
    # With no year, a date a little in the past is overdue, and one far in the past is next year's.
    has_year = re.search(r"\d{4}|\d+[/.]\d+[/.]\d+", words)
    is_next_year = not has_year and parsed.date() < today - relativedelta(months=1)
    return parsed.date() + relativedelta(years=is_next_year)
