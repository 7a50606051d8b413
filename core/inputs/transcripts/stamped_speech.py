"""Gathering the speech of a transcript that is plain text, which may be a whole file or a part of a note."""

import re
from dataclasses import replace

from llmkit.core.inputs.passage import Line, Passage
from llmkit.core.inputs.transcripts.speech import spoken_passages
from llmkit.core.inputs.transcripts.stamps import Stamp, find_stamps
from llmkit.core.inputs.transcripts.turns import Cue, ends_sentence

_APP_NOTICE = re.compile(r"Transcribed by https://otter\.ai|.{1,60} (?:started|stopped) transcription")
_QUOTED_MESSAGE = re.compile(r'Re(?:acted to|plying to|moved an? .{1,9} reaction from) ["“].*')  # Zoom's chat.
# Fathom writes its action items and other notes into the speech, which goes on after the link.
_APP_NOTE = re.compile(r"(?P<note>(?P<label>[A-Z][A-Z ]+): .*?) - WATCH: https://\S+\s*")


class StampedSpeech:
    """It is given the paragraphs of a text in order."""

    def __init__(self, lines: list[str]) -> None:
        """`lines` are those of all the paragraphs."""
        stamps, self._captions = find_stamps(lines)
        headings = [at for at, stamp in enumerate(stamps) if stamp and stamp.length == len(lines[at])]
        # A timetable also has a name and a time on each line, but nothing is said below them.
        with_speech = sum(at + 1 < len(stamps) and not stamps[at + 1] for at in headings)
        self._has_headings = 2 * with_speech > len(headings)
        self.is_to_come = self._has_headings and len(headings) > 1
        """Whether this is an app's export, and its first speaker has yet to begin."""
        self._stamps = enumerate(stamps)
        self._cues: list[Cue] = []
        self._is_under_heading = False

    def take(self, paragraph: list[Line]) -> list[Line]:
        """Keep what is speech, and give back the other lines."""
        written = []
        is_speech = self._is_under_heading
        for index, line in enumerate(paragraph):
            at, stamp = next(self._stamps)
            if at in self._captions:
                continue
            if stamp and (self._has_headings or stamp.is_message or stamp.length < len(line.text)):
                self._open_cue(line.part(stamp.length), stamp)
                is_speech = True
            elif _APP_NOTICE.fullmatch(line.text):
                continue
            elif is_speech and (note := _APP_NOTE.match(line.text)):
                if note["label"] != "SCREEN SHARING":
                    written.append(replace(line.part(0, note.end("note")), time=self._cues[-1].start))
                self._go_on(line.part(note.end()), opens_paragraph=False)
            elif is_speech:
                self._go_on(line, opens_paragraph=not index)
            else:
                written.append(line)
        return written

    def end_turn(self) -> None:
        self._is_under_heading = False

    def passages(self) -> list[Passage]:
        return spoken_passages(self._cues)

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
