"""Names and times in forms that a timetable or a diary has too. They count only where the same people take turns."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from llmkit.core.inputs.transcripts.labels import NAME, TIME, looks_like_a_name, seconds
from llmkit.core.inputs.transcripts.turns import ends_sentence

_START = rf"(?P<time>{TIME})"
_NAME_AND_TIME = re.compile(rf"{NAME}(?::| [-–—|•])? {_START}\s*$")  # Fireflies, and Otter with its spaces squeezed.
_TIME_AND_NAME = re.compile(rf"@?{_START} [-–—] {NAME}\s*$")  # Fathom.
_BEFORE_SPEECH = re.compile(rf"{NAME} {_START}:? +(?=\S)")
_BARE_TIME = re.compile(TIME)
_BARE_NAME = re.compile(NAME)
_LEAST_TURNS = 3
_MOST_NAMES_PER_TURN = 2 / 3
_LEAST_SHARE_IN_ORDER = 0.8  # One file may hold several recordings.


class Turn(NamedTuple):
    line: int
    """The index of the line with its time."""
    length: int
    """How much of that line is not speech."""
    name: str
    time: str


def named_turns(lines: Sequence[str]) -> list[Turn]:
    """Those whose name and time are on one line."""
    close = list(_matching(_NAME_AND_TIME, lines))
    starts_at_zero = len(close) > 1 and close[0].time.startswith(("0:", "00:"))
    found = _plausible(close) if starts_at_zero else _if_taken_in_turn(close)
    found += _if_taken_in_turn(list(_matching(_TIME_AND_NAME, lines)))
    inline = list(_matching(_BEFORE_SPEECH, lines))
    # The lines of a program's log have this form too, but they are seldom sentences.
    if 2 * sum(ends_sentence(lines[turn.line]) for turn in inline) > len(inline):
        found += _if_taken_in_turn(inline)
    return found


def stacked_turns(lines: Sequence[str]) -> list[Turn]:
    """Those whose name is on the line above the time, as when they are copied from the page of Fireflies."""
    found = []
    for at, line in enumerate(lines[1:], 1):
        is_under_time = at > 1 and _BARE_TIME.fullmatch(lines[at - 2])  # Then it is speech, and no name.
        if _BARE_TIME.fullmatch(line) and _BARE_NAME.fullmatch(lines[at - 1]) and not is_under_time:
            found.append(Turn(at, len(line), lines[at - 1], line))
    return _if_taken_in_turn(found)


def _matching(form: re.Pattern[str], lines: Sequence[str]) -> Iterator[Turn]:
    for at, line in enumerate(lines):
        if found := form.match(line):
            yield Turn(at, found.end(), found["name"], found["time"])


def _if_taken_in_turn(turns: list[Turn]) -> list[Turn]:
    """In a recording the names come again, the time runs forward, and it is not in the round numbers of a plan."""
    if len(turns) < _LEAST_TURNS or len({turn.name for turn in turns}) > _MOST_NAMES_PER_TURN * len(turns):
        return []
    times = [seconds(turn.time) for turn in turns]
    in_order = sum(before <= after for before, after in pairwise(times))
    if in_order < _LEAST_SHARE_IN_ORDER * (len(times) - 1) or all(time % 5 == 0 for time in times):
        return []
    return _plausible(turns)


def _plausible(turns: list[Turn]) -> list[Turn]:
    """Without speech that only has the form, as "Monday 10:30 suits me" does. Its time does not fit in."""
    counts, times = Counter(turn.name for turn in turns), [seconds(turn.time) for turn in turns]
    kept = []
    for at, turn in enumerate(turns):
        around = times[max(at - 1, 0) : at + 2]
        fits_in = around == sorted(around) and looks_like_a_name(turn.name)
        if fits_in or counts[turn.name] > 1:
            kept.append(turn)
    return kept
