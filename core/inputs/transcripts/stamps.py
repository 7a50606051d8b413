"""The times and names in transcripts that are plain text."""

import re
from typing import NamedTuple

from llmkit.core.inputs.transcripts.labels import NAME, TIME, seconds
from llmkit.core.inputs.transcripts.turn_taking import named_turns, stacked_turns

_START = rf"(?P<time>{TIME})"
_RANGE = rf"{_START}(?: *(?:-+>|[-–]) *(?P<end>{TIME}))?"
_LONG_TIME = r"(?=\d+:\d\d:\d\d|0?0:\d\d)"  # "10:30 dentist" is a diary's line, and no recording's.

# Lines that head the speech below them.
_HEADINGS = (
    rf"\[(?P<name>[^\]\n]{{1,60}})\] +{_START}",  # Zoom's saved captions.
    rf"{NAME}(?:[ \xa0]{{2,}}|\t+){_START}",  # Otter and Teams.
    rf"{NAME}:? +[(\[]{_START}[)\]]:?",
    rf"(?P<name>\w+ \d+) {_START}",
    rf"[(\[]{_RANGE}[)\]]:?",
    rf"(?=\d+:\d\d){_RANGE}",  # YouTube's transcript, copied from the page.
)
# What stands in front of speech on the same line.
_PREFIXES = (
    rf"{NAME}:? +[(\[]{_START}[)\]]:\s+",
    rf"(?P<name>[^\s:\[][^:\t\n]{{0,59}}?)[ \xa0]{{3}}{_START}\s*(?=\w)",  # Teams, where a line break was lost.
    rf"[(\[]{_RANGE}[)\]]\s*(?![(\[]h)",  # Whisper's console, and lyrics.
    rf"{_START}\s+(?=[^\s:][^:\n]{{0,59}}: )",
    rf"{_LONG_TIME}{_RANGE}\s+",
)
# Each message of a chat stands alone, unlike a cue.
_MESSAGES = (
    rf"{_START}\t{NAME}:(?:\t|$)",
    rf"{_START}\s+From +{NAME}(?: +[tT]o +[^:\n]{{1,60}}?)? ?:(?:\s+|$)",
)
_FORMS = (
    *((re.compile(pattern), True) for pattern in _MESSAGES),
    *((re.compile(rf"(?:{pattern})\s*$"), False) for pattern in _HEADINGS),
    *((re.compile(pattern), False) for pattern in _PREFIXES),
)
# Headings that could as well be prose ("Bake 10 minutes"), so they count only in a text that shows where it is from.
_TEAMS_CLOCK = re.compile(rf"(?:\d+ (?:hour|minute|second)s? ?)+{TIME}")
_TEAMS_HEADING = re.compile(rf"{NAME} (?=\d)(?:(?P<h>\d+) hours? ?)?(?:(?P<m>\d+) minutes? ?)?(?:(?P<s>\d+) seconds?)?")
_INITIALS = re.compile(r"[^\W\d_a-z]{1,3}")
_ANY_TIME = re.compile(r"\d:\d\d")
_LONGEST_STAMP = 90


class Stamp(NamedTuple):
    length: int
    time: float
    end: float | None
    name: str | None
    is_message: bool


def find_stamps(lines: list[str]) -> tuple[list[Stamp | None], set[int]]:
    """The stamp that each line begins with or consists of, and the indices of the lines that only go with one."""
    captions = _teams_captions(lines)
    stamps = [(_teams_stamp(line) if captions else None) or _stamp(line) for line in lines]
    stacked = stacked_turns(lines)
    for turn in (*stacked, *named_turns(lines)):
        is_named = (known := stamps[turn.line]) and known.name
        if not is_named:
            stamps[turn.line] = Stamp(turn.length, seconds(turn.time), None, turn.name, is_message=False)
    for turn in stacked:
        captions |= _name_lines(lines, turn.line - 1)
    return stamps, captions


def _stamp(line: str) -> Stamp | None:
    if not _ANY_TIME.search(line, 0, _LONGEST_STAMP):
        return None
    for pattern, is_message in _FORMS:
        if found := pattern.match(line):
            end, name = found.groupdict().get("end"), found.groupdict().get("name")
            return Stamp(found.end(), seconds(found["time"]), seconds(end) if end else None, name, is_message)
    return None


def _teams_stamp(line: str) -> Stamp | None:
    if _TEAMS_CLOCK.fullmatch(line) or not (found := _TEAMS_HEADING.fullmatch(line)):
        return None
    time = seconds(":".join(part or "0" for part in found.group("h", "m", "s")))
    return Stamp(len(line), time, None, found["name"], is_message=False)


def _teams_captions(lines: list[str]) -> set[int]:
    """Copied from the page, a turn in Teams begins with initials, a name and a time, and then has its heading."""
    captions = set()
    for at, line in enumerate(lines):
        if _TEAMS_CLOCK.fullmatch(line):
            captions.add(at)
            if 0 < at < len(lines) - 1 and lines[at + 1].startswith(lines[at - 1]):
                captions |= _name_lines(lines, at - 1)
    return captions


def _name_lines(lines: list[str], at: int) -> set[int]:
    """A page shows a speaker's initials in place of a picture, and they are copied with the name."""
    has_initials = at > 0 and _INITIALS.fullmatch(lines[at - 1])
    return {at - 1, at} if has_initials else {at}
