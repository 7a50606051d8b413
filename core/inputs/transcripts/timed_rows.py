"""Transcripts as tables: Whisper's TSV and whisper.cpp's CSV, also after a spreadsheet has saved them."""

import re
from dataclasses import replace

from llmkit.core.inputs.marks import Mark, marked_line
from llmkit.core.inputs.passage import BareCell, Line, Passage, Span
from llmkit.core.inputs.transcripts.labels import TIME, seconds
from llmkit.core.inputs.transcripts.speech import spoken_passages
from llmkit.core.inputs.transcripts.turns import Cue

_HEADER = re.compile(
    r'^ *"?start"? *(?P<separator>[,;\t|]) *"?end"? *\1(?P<speaker> *"?speaker"? *\1)? *"?text"? *\1*$',
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED = re.compile(r'"(?:[^"\\]|""|\\.?)*"')
_ESCAPE = re.compile(r'""|\\["\\]')  # whisper.cpp has written both.
_HEADER_WITHIN = 512


def read_timed_rows(text: str) -> list[Passage] | None:
    """None for any other table."""
    if not (header := _HEADER.search(text, 0, _HEADER_WITHIN)):
        return None
    separator = header["separator"]
    cell = f"([^{separator}\n]*)[{separator}]"
    speaker = cell if header["speaker"] else "()"
    row = re.compile(rf"^{cell}{cell}{speaker}(.*?)[{separator}]*$", re.MULTILINE)
    cues = []
    for found in row.finditer(text, header.end()):
        label = found[3].strip('" ')
        label = f"Speaker {label}" if label.isdigit() else label
        cues.append(Cue([_line(text, found.span(4), separator)], _time(found[1]), _time(found[2]), label or None))
    return spoken_passages(cues)


def _line(text: str, span: Span, separator: str) -> Line:
    start, end = span
    if _QUOTED.fullmatch(text, start, end):
        marks = [Mark(*found.span(), found[0][1]) for found in _ESCAPE.finditer(text, start + 1, end - 1)]
        return marked_line(text, (start + 1, end - 1), marks)
    return replace(marked_line(text, span), bare_cell=BareCell(span, separator))


def _time(cell: str) -> float | None:
    """Whole numbers are milliseconds, as Whisper writes them."""
    cell = cell.strip('" ')
    if re.fullmatch(r"[0-9]{1,12}", cell):
        return int(cell) / 1000
    return seconds(cell) if re.fullmatch(rf"{TIME}|\d+[.,]\d+", cell) else None
