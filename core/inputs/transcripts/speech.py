"""What recognisers put into the text of a cue besides the words: speakers' names, changes of speaker, and sounds."""

import re
from collections.abc import Iterator
from dataclasses import replace

from llmkit.core.inputs.passage import Line, Passage
from llmkit.core.inputs.transcripts.labels import Labels
from llmkit.core.inputs.transcripts.turns import Cue, turns

_CHANGE_OF_SPEAKER = re.compile(r">>+\s*|[-–](?![-\d])\s*")
_NUMBERED_SPEAKER = re.compile(r"[(\[](speaker[ _][\d?]+)[)\]]:?\s*", re.IGNORECASE)  # whisper.cpp and WhisperX.
_TURN_MARK = re.compile(r"(?:(?<!\s)\s++)?\[SPEAKER_TURN\]$")
_SOUND = re.compile(r"\[[^\[\]]{1,40}\]|♪+")


def spoken_passages(cues: list[Cue]) -> list[Passage]:
    """For cues whose lines still hold their labels."""
    labels = Labels(cue.lines[0].text for cue in cues if cue.lines and not cue.label)
    return turns(_without_labels(cues, labels), labels_everywhere=labels.are_everywhere)


def _without_labels(cues: list[Cue], labels: Labels) -> Iterator[Cue]:
    """One cue for each line, since two people can speak in one cue."""
    opens_turn = False
    for cue in cues:
        label, opens_turn = cue.label, opens_turn or cue.opens_turn
        for index, line in enumerate(cue.lines):
            text, start = line.text, 0
            if change := _CHANGE_OF_SPEAKER.match(text):
                label, start, opens_turn = cue.label, change.end(), True
            if numbered := _NUMBERED_SPEAKER.match(text, start):
                label, start = numbered[1], numbered.end()
            elif not cue.label and (found := labels.in_speech(text[start:], opens_cue=bool(change) or not index)):
                label, start = found.name, start + found.length
            turn_mark = _TURN_MARK.search(text, start)
            end = turn_mark.start() if turn_mark else len(text)
            yield Cue([_words_of(line, start, end)], cue.start, cue.end, label, opens_turn)
            opens_turn = bool(turn_mark)


def _words_of(line: Line, start: int, end: int) -> Line:
    if not _SOUND.sub("", line.text[start:end]).strip():
        return Line(())  # Nobody said "[Music]".
    words = line.part(start, end)
    sounds = tuple(found.span() for found in _SOUND.finditer(words.text))
    return replace(
        words, literals=words.literals or sounds, copies=tuple(copy.part(start, end) for copy in line.copies)
    )
