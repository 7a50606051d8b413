"""The lines with which a mail client introduces an earlier message: "On Monday, Bo wrote:", or its headers.

quotequail knows the wording of the common languages. For the others the shape must do: an address beside a date.
"""

import datetime
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import quotequail

from llmkit.core.language import lexicon

_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+\.[\w.-]+")
_NAMED_ADDRESS = re.compile(r"[<(\[] ?(?:mailto:)?[\w.+-]{1,64}(?:@| at )[\w.-]+")
_YEAR_OR_DAY = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d[./-]\d\d?[./-]\d\d")
_CLOCK = re.compile(r"(?<![\d.])\d\d?[:.h]\d\d(?!\d|\.\d{4})")
_HEADER = re.compile(r"\*{0,2}[^\W\d_][\w -]{0,24}?\xa0?\*{0,2}[:：]\*{0,2}(?P<value>(?!//).*)")
_RULE = re.compile(r"(?P<rule>[-_=]{3,}(?P<title>[^-_=].{0,80}?[-_=]{3,}){0,2})\s*(?P<rest>.*)")
_GLUED_HEADER = re.compile(r"(?=[A-ZÀ-ÞА-ЯČŁ][^\W\d_]*(?: [a-zà]+)? ?: )(?<![A-Z-])")  # Yahoo puts all on one line.
_NUMERIC_DAY = re.compile(r"\b(?:\d\d?/\d\d?/\d\d|\d\d?[./-]\d\d?[./-]\d{4})\b|\d{4}年\d\d?月\d\d?日")
_NAME_BEFORE_ADDRESS = re.compile(r"((?:[A-ZÀ-ÞА-Я][\w.'-]* ?){1,4})[\"”]? ?[<(]+(?:mailto:)?[\w.+-]+@")
_TIME_ZONES = datetime.timedelta(days=1)
_LONGEST_ATTRIBUTION = 300


class Introduction(NamedTuple):
    length: int
    """In lines."""
    sender: str = ""
    sent: str = ""
    says_forwarded: bool = False


def find_introduction(lines: list[str], quote_follows: Sequence[bool]) -> Introduction | None:
    """At the start of `lines`, which lack their quote marks.

    `quote_follows` says for each of the first few lines whether a deeper quote comes after it.
    """
    rule = _RULE.fullmatch(lines[0])
    is_marker = _is_forward_marker(rule["rule"] if rule else lines[0])
    if rule and rule["rest"] and (glued := _headers(_GLUED_HEADER.split(rule["rest"])[1:], after_rule=True)):
        return glued._replace(length=1, says_forwarded=is_marker)
    if is_marker or (rule and not rule["rest"]):
        start = next((at for at, line in enumerate(lines[1:4], 1) if line), 1)
        if headers := _headers(lines[start:], after_rule=True):
            return headers._replace(length=start + headers.length, says_forwarded=is_marker)
        if rule and rule["title"] and (is_marker or _is_known(lines[0].title())):
            return Introduction(1, says_forwarded=is_marker)
    return _headers(lines, after_rule=False) or _attribution(lines, quote_follows)


def sender_name(sender: str) -> str | None:
    name = _ADDRESS.sub("", re.split(r"[<\[]|\((?=\S+@)", sender)[0]).strip(" \t\xa0\"'*,«»„“”")
    return name or None


def sent_date(sent: str, latest: datetime.date | None) -> datetime.date | None:
    """A date like 03/04 is read in the way that puts it soonest before `latest`, the day that it was forwarded."""
    # The time of day and the weekday matter little, and their many forms are what the parser most often fails on.
    before_time = _CLOCK.split(sent)[0]
    day = before_time if _YEAR_OR_DAY.search(before_time) else sent
    day = re.sub(r"(?<=\d{4})\.? [^\W\d_]{1,4}[.,]*\s*$|[\s,]+$", "", day)
    numeric = _NUMERIC_DAY.search(sent)
    texts = [numeric[0]] if numeric else []
    for text in [*texts, day, re.sub(r"^\D*?[\s,.]+(?=\d)", "", day)]:
        orders = ["DMY", "MDY"] if re.match(r"\d\d?[./-]\d", text) else [None]
        found = [_parse_date(text, order) for order in orders]
        if possible := [date for date in found if date and (not latest or date <= latest + _TIME_ZONES)]:
            return max(possible)
    return None


def _parse_date(text: str, order: str | None) -> datetime.date | None:
    import dateparser  # It takes long to import, and only a forwarded mail needs it.

    settings: dict[str, Any] = {"STRICT_PARSING": True} | ({"DATE_ORDER": order} if order else {})
    parsed = dateparser.parse(text, settings=settings)
    return parsed.date() if parsed else None


def _is_forward_marker(line: str) -> bool:
    is_marker_shaped = len(line) < 100 and line.endswith((":", "：", "-")) and len(line.strip("- ").split()) <= 7
    return is_marker_shaped and any(word in line.casefold() for word in lexicon.anywhere().forward_words)


def _is_known(text: str) -> bool:
    """Whether quotequail sees an introduction in the first line."""
    return not quotequail.quote(text, quote_intro_line=True)[0][1]


def _headers(lines: list[str], *, after_rule: bool) -> Introduction | None:
    labelled, length = _labelled_lines(lines)
    if len(labelled) < 2:
        return None
    values = [re.split("[:：]", line, maxsplit=1)[1].strip() for line in labelled]
    known = quotequail.unwrap("\n".join(labelled)) or {}
    addressed = next((value for value in values if _ADDRESS.search(value)), "")
    dated = next((value for value in values if _is_dated(value)), "")
    opens_with_sender = bool(_NAMED_ADDRESS.search(values[0]))
    # "From: Leeds / To: York / Date: 3 May" is a journey. A mail's headers also have a subject or an address.
    is_known = "from" in known and ("subject" in known or bool(_ADDRESS.search(known["from"])))
    is_outlooks = len(values) > 2 and values[1] == dated and (after_rule or _names_recipients(labelled[2:]))
    is_alike = len(values) > 2 and (opens_with_sender or (after_rule and bool(addressed)))
    if not is_known and not (dated and (is_outlooks or is_alike)):
        return None
    # Thunderbird begins with the subject, and is told from Outlook by the time zone after its date.
    is_thunderbirds = not opens_with_sender and re.search(r"[+-]\d{4}$", dated)
    sender = addressed if is_thunderbirds else values[0]
    return Introduction(length, known.get("from") or sender, known.get("date") or dated)


def _names_recipients(labelled: list[str]) -> bool:
    """quotequail gives up at a label that it does not know, so it gets one line at a time, below two that it knows."""
    return any("to" in (quotequail.unwrap(f"From: a\nSubject: b\n{line}") or {}) for line in labelled)


def _labelled_lines(lines: list[str]) -> tuple[list[str], int]:
    """The `Label: value` lines at the start, and how many lines they take."""
    labelled: list[str] = []
    for length, line in enumerate(lines):
        if _HEADER.fullmatch(line):
            labelled.append(line.replace("*", ""))
        elif labelled and line and (_ADDRESS.search(line) or labelled[-1].endswith((",", ";", "<"))):
            labelled[-1] += f" {line}"  # A long list of recipients is wrapped.
        else:
            return labelled, length
    return labelled, len(lines)


def _attribution(lines: list[str], quote_follows: Sequence[bool]) -> Introduction | None:
    """A line like "On Monday, Bo wrote:", which may be wrapped."""
    for length, is_quoting in enumerate(quote_follows, 1):
        text = _unwrapped(lines[:length])
        if not lines[length - 1] or len(text) > _LONGEST_ATTRIBUTION:
            return None
        if length > 1 and not _is_wrapped(lines[0], text, rest=_unwrapped(lines[1:length])):
            continue
        if _is_attribution(text, is_quoting=is_quoting):
            known = quotequail.unwrap(text) or {}
            named = _NAME_BEFORE_ADDRESS.search(text)
            return Introduction(length, known.get("from") or (named[1] if named else ""), known.get("date") or text)
    return None


def _unwrapped(lines: list[str]) -> str:
    return " ".join(lines).replace("< ", "<")


def _is_wrapped(first: str, whole: str, rest: str) -> bool:
    """Whether the first line is part of the attribution, and not the sender's last words right above it."""
    if first.endswith((".", "!", "?")) or _is_known(rest) or _YEAR_OR_DAY.search(rest):
        return False
    return _is_known(whole) or bool(_YEAR_OR_DAY.search(first) or _NAMED_ADDRESS.search(first))


def _is_attribution(text: str, *, is_quoting: bool) -> bool:
    has_address, has_colon = bool(_ADDRESS.search(text) or _NAMED_ADDRESS.search(text)), text.endswith((":", "："))
    if is_quoting:
        is_dated = _is_dated(text) and not text.endswith((".", "!", "?"))
        return is_dated or _is_known(text) or (has_address and (has_colon or text.endswith(">")))
    # All that follows will be left out, so "On the board she wrote:" must not be enough.
    if has_address and _is_dated(text):
        return (has_colon and bool(_NAMED_ADDRESS.search(text))) or _is_known(f"{text.strip('- :')}:")
    is_specific = bool(has_address or _YEAR_OR_DAY.search(text) or _CLOCK.search(text))
    return has_colon and is_specific and _is_known(text.lstrip("- "))


def _is_dated(text: str) -> bool:
    return bool(_YEAR_OR_DAY.search(text) and _CLOCK.search(text))
