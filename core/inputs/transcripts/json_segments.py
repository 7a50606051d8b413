"""Transcripts as JSON: Whisper and its relatives, whisper.cpp, YouTube, Teams and podcasts."""

import json
import re
from dataclasses import replace
from typing import Any

from llmkit.core.inputs.marks import Mark, marked_line
from llmkit.core.inputs.passage import Line, Passage, Span
from llmkit.core.inputs.transcripts.labels import TIME, seconds
from llmkit.core.inputs.transcripts.speech import spoken_passages
from llmkit.core.inputs.transcripts.turns import Cue

_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?')
_ESCAPE = re.compile(r"\\u[dD][89abAB]\w\w\\u\w{4}|\\u\w{4}|\\.")
_LISTS = ("segments", "transcription", "chunks", "events", "entries")
_TIME_KEYS = {"start", "startTime", "offsets", "timestamp", "tStartMs", "startOffset"}
_KEYS_BESIDE_TEXT = {"text", "language", "duration", "task", "usage", "words", "segments", "logprobs"}


class _Text:
    """A string in the JSON, which knows its place."""

    def __init__(self, source: str, span: Span) -> None:
        self._source, self.span = source, span

    def __str__(self) -> str:
        return str(json.loads(self._source[self.span[0] - 1 : self.span[1] + 1], strict=False))

    def line(self) -> Line:
        marks = [_escape(found) for found in _ESCAPE.finditer(self._source, *self.span)]
        return replace(marked_line(self._source, self.span, marks), in_json=True)


def read_json_transcript(text: str) -> list[Passage] | None:
    """None for JSON of another shape. Tokens and the times of single words are left as they are."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        root = _parse(text)
    except (ValueError, RecursionError):
        return None
    whole = root.get("text") if isinstance(root, dict) else None
    segments = _segments(root)
    if not segments:
        if isinstance(root, dict) and not whole and [] in (root.get("segments"), root.get("transcription")):
            return []  # The recording was silent.
        is_bare = isinstance(whole, _Text) and root.keys() <= _KEYS_BESIDE_TEXT
        return spoken_passages([Cue([whole.line()])]) if whole and is_bare else None
    cues = [_cue(segment) for segment in segments]
    for before, cue in zip(segments, cues[1:], strict=False):
        cue.opens_turn = before.get("speaker_turn_next") is True
    if isinstance(whole, _Text):
        _add_copies(cues, text, whole.span)
    return spoken_passages(cues)


def _parse(text: str) -> Any:
    """The parser gives no positions, so each string is first replaced by an object that holds its position."""

    def position(found: re.Match[str]) -> str:
        return found[0] if found[2] else f'{{"\\u0000": [{found.start() + 1}, {found.end() - 1}]}}'

    json.loads(text, strict=False)
    return json.loads(
        _STRING.sub(position, text),
        object_hook=lambda value: _Text(text, tuple(value["\0"])) if "\0" in value else value,
    )


def _segments(root: Any) -> list[dict[str, Any]]:
    lists = [root.get(key) for key in _LISTS] if isinstance(root, dict) else [root]
    timed = next(filter(_is_timed, lists), None) or []
    return [segment for segment in timed if _strings(segment)]


def _is_timed(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) and _TIME_KEYS & item.keys() for item in value)


def _strings(segment: dict[str, Any]) -> list[_Text]:
    words = segment.get("segs")
    found = [word.get("utf8") for word in words if isinstance(word, dict)] if isinstance(words, list) else []
    return [value for value in found or [segment.get("text", segment.get("body"))] if isinstance(value, _Text)]


def _cue(segment: dict[str, Any]) -> Cue:
    lines = [line for string in _strings(segment) if (line := string.line()).pieces]
    speaker = segment.get("speaker", segment.get("speakerDisplayName"))
    label = str(speaker) if isinstance(speaker, _Text | int) else None
    if label and label.isdigit():
        label = f"Speaker {label}"
    return Cue(lines, *_times(segment), label=label)


def _times(segment: dict[str, Any]) -> tuple[float | None, float | None]:
    match segment:
        case {"offsets": {"from": int(start), "to": int(end)}}:
            return start / 1000, end / 1000
        case {"tStartMs": int(start)}:
            return start / 1000, None
        case {"timestamp": [start, end]}:
            return _seconds(start), _seconds(end)
        case {"startTime": start}:
            return _seconds(start), _seconds(segment.get("endTime"))
    return _seconds(segment.get("start", segment.get("startOffset"))), _seconds(segment.get("end"))


def _seconds(value: object) -> float | None:
    if isinstance(value, _Text) and re.fullmatch(rf"{TIME}|\d{{1,9}}(?:\.\d+)?", str(value)):
        return seconds(str(value))
    return float(value) if isinstance(value, int | float) and abs(value) < 1e9 else None


def _add_copies(cues: list[Cue], text: str, whole: Span) -> None:
    """Whisper also gives the whole text in one string, where each segment is spelled in the same way."""
    position, end = whole
    for cue in cues:
        for index, line in enumerate(cue.lines):
            first, last = line.pieces[0].start, line.pieces[-1].end
            if (start := text.find(text[first:last], position, end)) >= 0:
                position = start + last - first
                cue.lines[index] = replace(line, copies=(_Text(text, (start, position)).line(),))


def _escape(found: re.Match[str]) -> Mark:
    character = json.loads(f'"{found[0]}"')
    return Mark(*found.span(), " " if character.isspace() else character)
