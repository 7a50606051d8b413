"""What every reader gives: passages of prose, each with the way back to the document's own characters."""

import datetime
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from llmkit.core.language.sentences import sentences

Span: TypeAlias = tuple[int, int]
Kind: TypeAlias = Literal["paragraph", "speech", "item", "heading", "row", "fragment"]
State: TypeAlias = Literal["open", "done"]
_ELLIPSIS = re.compile(r"(?:…|\.\.\.) +(?=\S)")


def clock(seconds: float) -> str:
    """A time in a recording, as `HH:MM:SS`."""
    return f"{int(seconds) // 3600:02}:{int(seconds) // 60 % 60:02}:{int(seconds) % 60:02}"


class Piece(NamedTuple):
    """Prose that stands at `start:end` in the document. The two differ in length only for an escape, like `&amp;`."""

    text: str
    start: int
    end: int

    @property
    def is_escape(self) -> bool:
        return len(self.text) != self.end - self.start


class Wrapper(NamedTuple):
    """A pair of marks around prose, such as `**` or `<i>`. They go when all the prose between them goes."""

    opening: Span
    closing: Span


class BareCell(NamedTuple):
    """A table's cell without quotes, which needs them once its separator is put into it."""

    span: Span
    separator: str


@dataclass(frozen=True)
class Section:
    """A part of the document's text that one person wrote."""

    start: int
    end: int
    author: str | None
    date: datetime.date | None
    addressee: str | None = None


@dataclass(frozen=True, slots=True)
class Line:
    """Prose that stands together in the document: one line of a paragraph or of a cue, a cell, a JSON string."""

    pieces: tuple[Piece, ...]
    literals: tuple[Span, ...] = ()
    """The parts of `text` that are no words, such as code and links."""
    wrappers: tuple[Wrapper, ...] = ()
    copies: tuple["Line", ...] = ()
    """Other places where the file repeats the same prose, and which must change with it."""
    in_json: bool = False
    bare_cell: BareCell | None = None
    time: float | None = None
    is_indented: bool = False
    gap: str = " "
    """What parts it from the line before: a space where the sentence may run on, and a line end where it cannot."""

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    def stripped(self) -> "Line":
        text = self.text
        return self.part(len(text) - len(text.lstrip()), len(text.rstrip()))

    def part(self, start: int, end: int | None = None) -> "Line":
        """The line with only `text[start:end]`."""
        end = len(self.text) if end is None else end
        pieces, offset = [], 0
        for piece in self.pieces:
            first, last = max(start - offset, 0), min(end - offset, len(piece.text))
            if first < last:
                cut = Piece(piece.text[first:last], piece.start + first, piece.start + last)
                pieces.append(piece if piece.is_escape else cut)
            offset += len(piece.text)
        literals = tuple((left - start, right - start) for left, right in self.literals if start <= left < right <= end)
        return replace(self, pieces=tuple(pieces), literals=literals)


@dataclass(frozen=True)
class Passage:
    """One paragraph, list item, heading, table row or speaker's turn, without its markup.

    A `fragment` is prose that is no sentence, such as the name under a mail.
    """

    lines: tuple[Line, ...] = field(repr=False)
    kind: Kind = "paragraph"
    speaker: str | None = None
    """Who said or wrote it."""
    date: datetime.date | None = None
    """When it was written."""
    label: str | None = None
    """What stands before a colon in front of it, be that a speaker's name or `TODO`."""
    state: State | None = None
    """What a checkbox or a keyword says about it."""
    due: datetime.date | None = None
    """A deadline that a note app's own syntax gives it."""
    columns: tuple[str, ...] = ()
    """For a row, the heading of each line of `text`."""
    header: tuple[str, ...] = ()
    """For a row, all the headings of its table, also those of its empty cells."""
    addressee: str | None = None
    """To whom it was written, if that is one person."""
    level: int = 0
    """For a heading, how deep it is, from 1 for the title. It is 0 for a line that only acts as one."""
    depth: int = 0
    """How many items of Markdown's lists it stands in."""
    is_under_label: bool = False
    """Whether its label has a line to itself."""

    @cached_property
    def text(self) -> str:
        return "".join(line.gap + line.text if index else line.text for index, line in enumerate(self.lines))

    @property
    def time(self) -> float | None:
        """When it begins, in seconds of the recording."""
        return self.time_at(0)

    @cached_property
    def literals(self) -> tuple[Span, ...]:
        """The parts of `text` that must stay as they are, such as code and links."""
        return tuple((at + start, at + end) for at, line in self.placed_lines for start, end in line.literals)

    @cached_property
    def placed_lines(self) -> list[tuple[int, Line]]:
        """Each line, after its position in `text`."""
        placed: list[tuple[int, Line]] = []
        position = 0
        for line in self.lines:
            position += len(line.gap) if placed else 0
            placed.append((position, line))
            position += len(line.text)
        return placed

    def sentences(self) -> Iterator[Span]:
        """Where each sentence lies in `text`, whatever cues or wrapped lines cut it in the file."""
        start = position = 0
        for stretch in self.text.split("\n"):
            for sentence in sentences(stretch):
                end = position + len(sentence.rstrip())
                position += len(sentence)
                if position not in self.resumptions and start < end:
                    yield end - len(self.text[start:end].lstrip()), end
                    start = position
            start = position = position + 1

    @cached_property
    def resumptions(self) -> frozenset[int]:
        """Where speech goes on after a mark that only looks like the end of its sentence.

        Recognisers close a cue with a full stop wherever the speaker paused, and then go on with a small letter.
        """
        if self.kind != "speech" or self.text.islower():
            return frozenset()
        after_cue = (at for at, line in self.placed_lines if line.gap == " " and self.text.endswith(". ", 0, at))
        after_pause = (found.end() for found in _ELLIPSIS.finditer(self.text))
        return frozenset(at for at in (*after_cue, *after_pause) if self.text[at].islower())

    @cached_property
    def emphasis_starts(self) -> frozenset[int]:
        """Where the writer begins to stress words. In speech, tags only say how a cue is shown."""
        if self.kind == "speech":
            return frozenset()
        inside = {wrapper.opening[1] for line in self.lines for wrapper in line.wrappers}
        return frozenset(at for at, piece in self._placed_pieces if piece.start in inside)

    def time_at(self, position: int) -> float | None:
        """The time of the cue that holds this position of `text`."""
        return self.line_at(position).time if self.lines else None

    def line_at(self, position: int) -> Line:
        return self.lines[bisect_right(self.placed_lines, position, key=lambda placed: placed[0]) - 1]

    def spans(self, start: int, end: int) -> list[Span]:
        """Where `text[start:end]` stands in the document's text: in several places if markup or cues cut it."""
        found: list[Span] = []
        index = max(0, bisect_right(self._placed_pieces, start, key=lambda placed: placed[0]) - 1)
        while index < len(self._placed_pieces) and self._placed_pieces[index][0] < end:
            at, piece = self._placed_pieces[index]
            index += 1
            first, last = max(start - at, 0), min(end - at, len(piece.text))
            if first >= last:
                continue
            left, right = (piece.start, piece.end) if piece.is_escape else (piece.start + first, piece.start + last)
            if found and found[-1][1] == left:
                left = found.pop()[0]
            found.append((left, right))
        return found

    @cached_property
    def _placed_pieces(self) -> list[tuple[int, Piece]]:
        placed = []
        for position, line in self.placed_lines:
            for piece in line.pieces:
                placed.append((position, piece))
                position += len(piece.text)
        return placed
