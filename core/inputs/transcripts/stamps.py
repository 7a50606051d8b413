"""The times and names in transcripts that are plain text, which may be a whole file or a part of a note."""

import re
from dataclasses import replace
from typing import NamedTuple

from llmkit.core.inputs.passage import Line, Passage
from llmkit.core.inputs.transcripts.labels import TIME, seconds
from llmkit.core.inputs.transcripts.speech import spoken_passages
from llmkit.core.inputs.transcripts.turns import Cue, ends_sentence

_START = rf"(?P<time>{TIME})"
_RANGE = rf"{_START}(?: *(?:-+>|[-–]) *(?P<end>{TIME}))?"
_NAME = r"(?P<name>[^\s:\[][^:\t\n]{0,59}?)"
_LONG_TIME = r"(?=\d+:\d\d:\d\d|0?0:\d\d)"  # "10:30 dentist" is a diary's line, and no recording's.

# Lines that head the speech below them.
_HEADINGS = (
    rf"\[(?P<name>[^\]\n]{{1,60}})\] +{_START}",  # Zoom's saved captions.
    rf"{_NAME}(?:[ \xa0]{{2,}}|\t+){_START}",  # Otter and Teams.
    rf"{_NAME}:? +[(\[]{_START}[)\]]:?",
    rf"(?P<name>\w+ \d+) {_START}",
    rf"[(\[]{_RANGE}[)\]]:?",
    rf"(?=\d+:\d\d){_RANGE}",  # YouTube's transcript, copied from the page.
)
# What stands in front of speech on the same line.
_PREFIXES = (
    rf"{_NAME}:? +[(\[]{_START}[)\]]:\s+",
    rf"(?P<name>[^\s:\[][^:\t\n]{{0,59}}?)[ \xa0]{{3}}{_START}\s*(?=\w)",  # Teams, where a line break was lost.
    rf"[(\[]{_RANGE}[)\]]\s*(?![(\[]h)",  # Whisper's console, and lyrics.
    rf"{_START}\s+(?=[^\s:][^:\n]{{0,59}}: )",
    rf"{_LONG_TIME}{_RANGE}\s+",
)
# Each message of a chat stands alone, unlike a cue.
_MESSAGES = (
    rf"{_START}\t{_NAME}:(?:\t|$)",
    rf"{_START}\s+From +{_NAME}(?: +[tT]o +[^:\n]{{1,60}}?)? ?:(?:\s+|$)",
)
_FORMS = (
    *((re.compile(pattern), True) for pattern in _MESSAGES),
    *((re.compile(rf"(?:{pattern})\s*$"), False) for pattern in _HEADINGS),
    *((re.compile(pattern), False) for pattern in _PREFIXES),
)
# Headings that could as well be prose ("Bake 10 minutes"), so they count only in a text that shows where it is from.
_TEAMS_CLOCK = re.compile(rf"(?:\d+ (?:hour|minute|second)s? ?)+{TIME}")
_TEAMS_HEADING = re.compile(
    rf"{_NAME} (?=\d)(?:(?P<h>\d+) hours? ?)?(?:(?P<m>\d+) minutes? ?)?(?:(?P<s>\d+) seconds?)?"
)
_CLOSE_HEADING = re.compile(rf"{_NAME} {_START}")  # Otter and Teams, where the spaces were squeezed.
_INITIALS = re.compile(r"[^\W\d_a-z]{1,3}")
_ANY_TIME = re.compile(r"\d:\d\d")
_APP_NOTICE = re.compile(r"Transcribed by https://otter\.ai|.{1,60} (?:started|stopped) transcription")
_QUOTED_MESSAGE = re.compile(r'Re(?:acted to|plying to|moved an? .{1,9} reaction from) ["“].*')  # Zoom's chat.
_LONGEST_STAMP = 90


class Stamp(NamedTuple):
    length: int
    time: float
    end: float | None
    name: str | None
    is_message: bool


def find_stamp(line: str) -> Stamp | None:
    """The time, and perhaps the speaker, that a line begins with or consists of."""
    if not _ANY_TIME.search(line, 0, _LONGEST_STAMP):
        return None
    for pattern, is_message in _FORMS:
        if found := pattern.match(line):
            end, name = found.groupdict().get("end"), found.groupdict().get("name")
            return Stamp(found.end(), seconds(found["time"]), seconds(end) if end else None, name, is_message)
    return None


def _teams_captions(lines: list[str]) -> set[str]:
    """Copied from the page, a turn in Teams begins with initials, a name and a time, and then has its heading."""
    captions = set()
    for at, line in enumerate(lines):
        if _TEAMS_CLOCK.fullmatch(line):
            captions.add(line)
            if 0 < at < len(lines) - 1 and lines[at + 1].startswith(lines[at - 1]):
                captions.add(lines[at - 1])
                if at > 1 and _INITIALS.fullmatch(lines[at - 2]):
                    captions.add(lines[at - 2])
    return captions


class StampedSpeech:
    """Gathers the speech of a text from its paragraphs, which it is given in order."""

    def __init__(self, lines: list[str]) -> None:
        """`lines` are those of all the paragraphs."""
        self._captions = _teams_captions(lines)
        close = [found for line in lines if (found := _CLOSE_HEADING.fullmatch(line))]
        self._has_close_headings = len(close) > 1 and close[0]["time"].startswith(("0:", "00:"))
        stamps = [self._stamp(line) for line in lines]
        headings = [at for at, stamp in enumerate(stamps) if stamp and stamp.length == len(lines[at])]
        # A timetable also has a name and a time on each line, but nothing is said below them.
        with_speech = sum(at + 1 < len(stamps) and not stamps[at + 1] for at in headings)
        self._has_headings = 2 * with_speech > len(headings)
        self.is_to_come = self._has_headings and len(headings) > 1
        """Whether this is an app's export, and its first speaker has yet to begin."""
        self._cues: list[Cue] = []
        self._is_under_heading = False

    def take(self, paragraph: list[Line]) -> list[Line]:
        """Keep what is speech, and give back the lines before that."""
        written = []
        is_speech = self._is_under_heading
        for index, line in enumerate(paragraph):
            if line.text in self._captions:
                continue
            stamp = self._stamp(line.text)
            if stamp and (self._has_headings or stamp.is_message or stamp.length < len(line.text)):
                self._open_cue(line.part(stamp.length), stamp)
                is_speech = True
            elif _APP_NOTICE.fullmatch(line.text):
                continue
            elif is_speech:
                self._go_on(line, opens_paragraph=not index)
            else:
                written.append(line)
        return written

    def end_turn(self) -> None:
        self._is_under_heading = False

    def passages(self) -> list[Passage]:
        return spoken_passages(self._cues)

    def _stamp(self, line: str) -> Stamp | None:
        if self._captions and not _TEAMS_CLOCK.fullmatch(line) and (found := _TEAMS_HEADING.fullmatch(line)):
            time = seconds(":".join(part or "0" for part in found.group("h", "m", "s")))
            return Stamp(len(line), time, None, found["name"], is_message=False)
        stamp = find_stamp(line)
        if not stamp and self._has_close_headings and (found := _CLOSE_HEADING.fullmatch(line)):
            return Stamp(len(line), seconds(found["time"]), None, found["name"], is_message=False)
        return stamp

    def _open_cue(self, said: Line, stamp: Stamp) -> None:
        self.is_to_come = False
        if stamp.is_message and _QUOTED_MESSAGE.fullmatch(said.text):
            said = Line(())
        self._is_under_heading = not said.pieces or stamp.is_message
        self._cues.append(Cue([said] if said.pieces else [], stamp.time, stamp.end, stamp.name, stamp.is_message))

    def _go_on(self, line: Line, *, opens_paragraph: bool) -> None:
        last = self._cues[-1]
        if opens_paragraph and last.lines and ends_sentence(last.lines[-1].text):
            self._cues.append(replace(last, lines=[line], opens_turn=True))
        elif line.pieces:
            last.lines.append(line)
