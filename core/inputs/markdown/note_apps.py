"""What note apps write at the edges of a line: bullets, checkboxes, keywords, properties and deadlines."""

import datetime
import re
from contextlib import suppress
from typing import NamedTuple

from llmkit.core.inputs.passage import Line, State

_PREFIX = re.compile(
    r"""(?P<heading>\[![\w-]+\][-+]?(?:\s+|$)|\#{1,6}\xa0)?              # The title of Obsidian's callout.
    (?P<bullet>(?:[-*+•◦▪·]|\d{1,3}[.)])\s+|\[\^[^\]\s]+\]:\s+)?   # Word puts a no-break space after a bullet.
    (?:\[(?P<box>.)\](?:\s+|$)|(?P<glyph>[☐☑☒]|\[\](?=\s))\s*)?
    (?:(?P<open>TODO|DOING|NOW|LATER|WAITING|WAIT|IN-PROGRESS)\s+|(?P<done>DONE|CANCELL?ED)\s+)?""",
    re.VERBOSE,
)
_DAY = r"(?P<day>\d{4}-\d\d-\d\d)"
_PLANNING = re.compile(rf"(?P<sign>DEADLINE|SCHEDULED): <{_DAY}[^<>]*>")
# Logseq's properties, Org's settings and reStructuredText's directives; rules; and a table that lacks its second line.
_NOT_PROSE = re.compile(r"[\w.-]+::(?:\s|$)|#\+\w|\.\. \S|[-=*_~^ ]+$|\|.*\|$|(?:DEADLINE|SCHEDULED|CLOCK): [<\[]")
_TASKS_FIELD = re.compile(
    r"(?:(?<!\s)\s++)?"
    rf"(?:(?P<sign>[📅📆🗓⏳⌛🛫➕✅❌])\ufe0f?\s*{_DAY}|[🔺⏫🔼🔽⏬]\ufe0f?|🔁[\w ,]*|[🆔⛔]\ufe0f?\s*[\w,-]+)"
)
_DUE_SIGNS = ("📅", "📆", "🗓", "DEADLINE")
_SCHEDULED_SIGNS = ("⏳", "⌛", "SCHEDULED")
# Obsidian's themes use other symbols to decorate a list, so those say nothing about a task.
_BOXES: dict[str, State] = {
    **dict.fromkeys((" ", "\xa0", "/", ">", "!", "?", "☐", "[]"), "open"),
    **dict.fromkeys("xX-✓✔✅☑☒", "done"),
}


class Item(NamedTuple):
    line: Line
    """Without its marks."""
    is_item: bool
    is_heading: bool
    state: State | None


def parse_item(line: Line, *, opens_item: bool) -> Item:
    """`opens_item` says that the parser has already taken a bullet off the line."""
    text = line.text
    found = _PREFIX.match(text)
    assert found  # Every part of it is optional.
    box, keyword = found["box"] or found["glyph"], found["open"] or found["done"]
    is_listed = opens_item or bool(found["bullet"])
    if box and not is_listed and box not in " \xa0xX☐☑☒":
        return Item(line, False, False, None)  # A reference such as "[1]".
    start = found.end()
    state: State | None = None
    if keyword and not is_listed and keyword != "TODO":
        start = found.start("open" if found["open"] else "done")  # Outside an outline, "NOW" is only a loud word.
    elif keyword:
        state = "open" if found["open"] else "done"
    if box:
        state = _BOXES.get(box, state)
    field = _TASKS_FIELD.search(text, start) if box else None
    prose = line.part(start, _fields_start(text, field.start()) if field else None).stripped()
    return Item(prose, is_listed or bool(state), bool(found["heading"]), state)


def is_prose(text: str) -> bool:
    return not _NOT_PROSE.match(text)


def deadline(text: str) -> datetime.date | None:
    """The day that a task is due, or else the one that it is planned for."""
    days = {found["sign"]: found["day"] for pattern in (_PLANNING, _TASKS_FIELD) for found in pattern.finditer(text)}
    for sign in (*_DUE_SIGNS, *_SCHEDULED_SIGNS):
        with suppress(KeyError, ValueError):
            return datetime.date.fromisoformat(days[sign])
    return None


def _fields_start(text: str, first: int) -> int:
    """Where the fields of Obsidian's Tasks begin. If words follow them, they are left in, so that none is lost."""
    return len(text) if _TASKS_FIELD.sub("", text[first:]).strip() else first
