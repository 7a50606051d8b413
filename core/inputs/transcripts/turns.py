"""Joining cues into turns, so that a sentence is whole however the cues cut it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from llmkit.core.inputs.passage import Line, Passage
from llmkit.core.inputs.transcripts.labels import speaker_name

_SENTENCE_ENDS = tuple(".!?。！？؟।")
_CLOSERS = "\"'”’)]»"
_PAUSE_SECONDS, _PAUSE_IN_SENTENCE_SECONDS = 10, 60
_MOST_INTERJECTIONS, _INTERJECTION_WORDS = 2, 3


@dataclass
class Cue:
    lines: list[Line]
    start: float | None = None
    end: float | None = None
    label: str | None = None
    opens_turn: bool = False
    """Whether someone else speaks now, though the file may not say who."""


@dataclass
class _Turn:
    label: str | None
    lines: list[Line] = field(default_factory=list)
    end: float | None = None

    @property
    def is_unfinished(self) -> bool:
        return not ends_sentence(self.lines[-1].text)

    @property
    def is_interjection(self) -> bool:
        return len(self.lines) == 1 and len(self.lines[0].text.split()) <= _INTERJECTION_WORDS


def ends_sentence(text: str) -> bool:
    text = text.rstrip(_CLOSERS)
    return text.endswith(_SENTENCE_ENDS) and not text.endswith("...")


def turns(cues: Iterable[Cue], *, labels_everywhere: bool = False) -> list[Passage]:
    """Where `labels_everywhere`, a cue without a label is by someone unknown. Elsewhere the last speaker goes on."""
    found: list[_Turn] = []
    label = None
    for cue in cues:
        runs_on = bool(found) and found[-1].is_unfinished
        if cue.label or cue.opens_turn or (labels_everywhere and not runs_on):
            label = cue.label
        lines = [replace(line, time=cue.start) for line in cue.lines if line.pieces]
        if not lines:
            continue
        turn = None if cue.opens_turn else _continued(found, label, cue.start, lines[0])
        if not turn:
            found.append(turn := _Turn(label))
        turn.lines += lines
        turn.end = cue.start if cue.end is None else cue.end
    return [
        Passage(tuple(turn.lines), "speech", turn.label and speaker_name(turn.label), label=turn.label)
        for turn in found
    ]


def _continued(found: list[_Turn], label: str | None, start: float | None, line: Line) -> _Turn | None:
    """The turn that this line goes on with. Another's "yeah" in the middle of a sentence does not end it."""
    for passed, turn in enumerate(reversed(found[-1 - _MOST_INTERJECTIONS :])):
        if turn.label == label:
            pause = start - turn.end if start is not None and turn.end is not None else 0
            if pause > (_PAUSE_IN_SENTENCE_SECONDS if turn.is_unfinished else _PAUSE_SECONDS):
                return None
            return turn if not passed or (turn.is_unfinished and line.text[0].islower()) else None
        if not turn.is_interjection:
            break
    return None
