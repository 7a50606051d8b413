"""SRT, WebVTT and SBV, as recognisers, meeting apps and YouTube write them.

Subtitle libraries give no positions and rewrite the whole file, so the cues are found here.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from llmkit.core.inputs.marks import Mark, marked_line
from llmkit.core.inputs.passage import Line, Passage, Span, Wrapper
from llmkit.core.inputs.transcripts.labels import TIME, seconds
from llmkit.core.inputs.transcripts.speech import spoken_passages
from llmkit.core.inputs.transcripts.turns import Cue

_TIMING = re.compile(rf"^[ \t]*({TIME})(?:[ \t]*-+>[ \t]*|,(?=\d+:\d\d:))({TIME})(?![\d:.,\]]).*$", re.MULTILINE)
_NOT_A_CUE = re.compile(r"\n[ \t]*\n(?:NOTE|STYLE|REGION|WEBVTT)(?=\s|$)")
_IDENTIFIER = re.compile(r"(?:\n[ \t]*\n[^\n]+|\n[ \t]*\d+[ \t]*)\n\Z")
_MARKUP = re.compile(
    rf"(?:<{TIME}>)?<(?P<closes>/)?(?P<tag>[a-zA-Z]+)(?:\.[^\s<>]*)?(?:\s+(?P<annotation>[^<>\n]*))?>|<{TIME}>"
    r"|\{\\[^{}\n]*\}|\\[Nnh]|(?P<entity>&#?\w+;)"
)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>\n]*)>")
_MOST_PREAMBLE_LINES = 5
_MOST_ROLLING_LINES = 4  # Television's captions, which YouTube passes on, have up to four rows.
_FLASH_SECONDS = 0.05


def _is_subtitles(text: str) -> bool:
    if text.lstrip().startswith("WEBVTT"):
        return True
    first = _TIMING.search(text, 0, 4096)
    preamble = text[: first.start()] if first else ""
    # A note that shows subtitles in a block of code is still a note.
    return (
        bool(first)
        and len(preamble.split("\n\n")) <= _MOST_PREAMBLE_LINES
        and not re.search("```|~~~|^#", preamble, re.MULTILINE)
    )


def read_subtitles(text: str) -> list[Passage] | None:
    """None for a text without cues."""
    if not _is_subtitles(text):
        return None
    timings = list(_TIMING.finditer(text))
    ends = [timing.start() for timing in timings[1:]] + [len(text)]
    cues = [_cue(text, timing, end) for timing, end in zip(timings, ends, strict=False)]
    if _has_name_lines(text, cues):
        cues = [replace(cue, label=cue.lines[0].text, lines=cue.lines[1:]) if cue.lines else cue for cue in cues]
    if _is_rolling(cues):
        _fold_repeats(cues)
    return spoken_passages([part for cue in cues for part in _by_voice(text, cue)])


def _cue(text: str, timing: re.Match[str], limit: int) -> Cue:
    """The cue's text runs up to the next cue, since YouTube puts blank lines inside it."""
    body = text[timing.end() : limit]
    if other := _NOT_A_CUE.search(body):
        body = body[: other.start()]
    elif limit < len(text) and (identifier := _IDENTIFIER.search(body)):
        body = body[: identifier.start()]
    start = timing.end()
    marks, wrappers = _markup(text, (start, start + len(body)))
    lines = [
        marked_line(text, (start + found.start(), start + found.end()), marks, wrappers)
        for found in re.finditer(r".+", body)
    ]
    return Cue([line for line in lines if line.pieces], seconds(timing[1]), seconds(timing[2]))


def _markup(text: str, span: Span) -> tuple[list[Mark], list[Wrapper]]:
    marks: list[Mark] = []
    wrappers: list[Wrapper] = []
    opened: dict[str, Span] = {}
    for found in _MARKUP.finditer(text, *span):
        if found["entity"]:
            marks.append(Mark(*found.span(), html.unescape(found[0])))
            continue
        marks.append(Mark(*found.span(), " " if found[0].startswith("\\") else ""))
        if found["closes"] and found["tag"] in opened:
            wrappers.append(Wrapper(opened.pop(found["tag"]), found.span()))
        elif found["tag"] not in (None, "v") and not found["closes"]:  # A voice is a label, and always stays.
            opened[found["tag"]] = found.span()
    return marks, wrappers


def _by_voice(text: str, cue: Cue) -> Iterator[Cue]:
    """The cue's lines under the `<v Name>` that each belongs to."""
    part = replace(cue, lines=[])
    for line in cue.lines:
        start = line.pieces[0].start
        if voice := _VOICE.search(text, text.rfind("\n", 0, start), start):
            if part.lines:
                yield part
            part = replace(cue, lines=[], label=html.unescape(voice[1]).strip() or None)
        part.lines.append(line)
    yield part


def _has_name_lines(text: str, cues: list[Cue]) -> bool:
    """The text of a Teams transcript has the speaker on a line of its own, under times like `0:0:3.120`."""
    return bool(re.search(r"^\d:\d:\d", text, re.MULTILINE)) and all(len(cue.lines) != 1 for cue in cues)


def _is_rolling(cues: list[Cue]) -> bool:
    """YouTube shows each line again above the next. A recogniser that loops repeats whole cues instead."""
    rolled = 0
    for before, cue in pairwise(cues):
        if _repeated_lines(before.lines, cue.lines):
            is_flash = (cue.end or 0) - (cue.start or 0) < _FLASH_SECONDS
            rolled += is_flash or len(before.lines) > 1 or len(cue.lines) > 1
    return 3 * rolled >= len(cues)


def _fold_repeats(cues: list[Cue]) -> None:
    """Make each repeated line a copy of the first, which is where it was said."""
    said: list[tuple[Cue, int]] = []
    for cue in cues:
        count = _repeated_lines([first.lines[at] for first, at in said[-_MOST_ROLLING_LINES:]], cue.lines)
        for (first, at), repeat in zip(said[len(said) - count :], cue.lines, strict=False):
            first.lines[at] = replace(first.lines[at], copies=(*first.lines[at].copies, repeat))
        del cue.lines[:count]
        said += [(cue, at) for at in range(len(cue.lines))]


def _repeated_lines(before: list[Line], lines: list[Line]) -> int:
    """How many of the first `lines` are the last of those before."""
    for count in range(min(len(before), len(lines), _MOST_ROLLING_LINES), 0, -1):
        if [line.text for line in before[-count:]] == [line.text for line in lines[:count]]:
            return count
    return 0
