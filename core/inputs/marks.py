"""Making a line of prose from a part of the document, given the markup that a reader found in it."""

from collections.abc import Iterable
from typing import NamedTuple

from llmkit.core.inputs.passage import Line, Piece, Span, Wrapper


class Mark(NamedTuple):
    """Markup at `start:end`, and what a job sees of it."""

    start: int
    end: int
    text: str | None = ""
    """Nothing for a tag, the character for an escape, and None for a literal, which is shown as it stands."""


def marked_line(text: str, span: Span, marks: Iterable[Mark] = (), wrappers: Iterable[Wrapper] = ()) -> Line:
    """The prose of `text` within `span`. Of marks that overlap, the first and longest counts."""
    position, end = span
    pieces: list[Piece] = []
    literals: list[Span] = []
    length = 0
    for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
        left, right = max(mark.start, span[0]), min(mark.end, end)
        if left < position or left >= right:
            continue
        shown = text[left:right] if mark.text is None else mark.text
        pieces += (Piece(text[position:left], position, left), Piece(shown, left, right))
        length += left - position
        if mark.text is None:
            literals.append((length, length + len(shown)))
        position, length = right, length + len(shown)
    pieces.append(Piece(text[position:end], position, end))
    return Line(tuple(pieces), tuple(literals), tuple(wrappers)).stripped()
