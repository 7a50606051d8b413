"""The order in which a page is read: row by row, except where prose is set in columns.

A PDF may draw its text in any order, such as all of a form's labels and then all of its values. So the places decide.
A table has columns too, but its rows must stay together. Prose is told by long lines of one width that run on.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

_LEAST_PROSE_WIDTH = 8  # In the heights of a line.
_FULL_LINE_SHARE = 0.75
_LEAST_COLUMN_LINES = 3
_WIDEST_COLUMN_GAP = 2.5  # In the heights of a line, from one row to the next.
_WIDEST_SPACE_IN_A_COLUMN = 3  # In the heights of a line. Justifying a narrow column stretches its spaces.
_GUTTER_TOLERANCE = 2  # In points.


@dataclass(slots=True)
class Fragment:
    """Text that stands together on one line. `top` is less than `bottom`."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def is_level_with(self, other: "Fragment") -> bool:
        return min(self.bottom, other.bottom) - max(self.top, other.top) >= min(self.height, other.height) / 2

    def is_continued_by(self, other: "Fragment", widest_space: float) -> bool:
        gap = max(other.left - self.right, self.left - other.right)
        return self.is_level_with(other) and gap <= widest_space * min(self.height, other.height)

    def extend(self, text: str, box: "Fragment") -> None:
        self.text += text
        self.left, self.right = min(self.left, box.left), max(self.right, box.right)
        if box.height > self.height and len(self.text) < 3:  # A bullet or a raised number does not set the line.
            self.top, self.bottom = box.top, box.bottom


Row = list[Fragment]


class _Columns(NamedTuple):
    first_row: int
    end_row: int
    left: list[Fragment]
    right: list[Fragment]


def lines_in_order(fragments: Sequence[Fragment]) -> list[str]:
    """A tab parts the cells of a row, and an empty line the paragraphs."""
    directions = [unicodedata.bidirectional(letter) for each in fragments for letter in each.text[:8]]
    if directions.count("R") + directions.count("AL") > directions.count("L"):
        fragments = [replace(each, left=-each.right, right=-each.left) for each in fragments]
    lines: list[str] = []
    for block in _blocks(_rows(fragments), widest_space=1):
        if lines and not block[0][0].islower():  # Otherwise a sentence goes on in the next column.
            lines.append("")
        lines += block
    return lines


def _rows(fragments: Sequence[Fragment]) -> list[Row]:
    rows: list[Row] = []
    for fragment in sorted(fragments, key=lambda each: each.top + each.bottom):
        if rows and rows[-1][0].is_level_with(fragment):
            rows[-1].append(fragment)
        else:
            rows.append([fragment])
    return [sorted(row, key=lambda each: each.left) for row in rows]


def _blocks(rows: list[Row], widest_space: float) -> Iterator[list[str]]:
    """The lines of each part that is read row by row."""
    edges = {round(each.left) for row in rows for each in row if each.width >= _LEAST_PROSE_WIDTH * each.height}
    found = (columns for edge in sorted(edges) for columns in _columns_at(edge - _GUTTER_TOLERANCE, rows))
    if best := max(found, key=lambda columns: len(columns.left) + len(columns.right), default=None):
        yield from _blocks(rows[: best.first_row], widest_space)
        yield from _blocks(_rows(best.left), _WIDEST_SPACE_IN_A_COLUMN)
        yield from _blocks(_rows(best.right), _WIDEST_SPACE_IN_A_COLUMN)
        yield from _blocks(rows[best.end_row :], widest_space)
    elif rows:
        yield list(_lines(rows, widest_space))


def _columns_at(gutter: float, rows: list[Row]) -> Iterator[_Columns]:
    for first, end in _runs_beside(gutter, rows):
        fragments = [each for row in rows[first:end] for each in row]
        left = [each for each in fragments if each.right <= gutter]
        right = [each for each in fragments if each.right > gutter]
        if (
            len(left) >= _LEAST_COLUMN_LINES
            and right
            and _is_column(left)
            and _is_column(right)
            and _runs_on(fragments)
        ):
            yield _Columns(first, end, left, right)


def _runs_beside(gutter: float, rows: list[Row]) -> Iterator[tuple[int, int]]:
    """The stretches of rows that follow each other closely, and in which nothing crosses the gutter."""
    first = 0
    for number, row in enumerate(rows):
        if any(each.left < gutter < each.right for each in row):
            yield first, number
            first = number + 1
        elif number > first and _gap(rows[number - 1], row) > _WIDEST_COLUMN_GAP * row[0].height:
            yield first, number
            first = number
    yield first, len(rows)


def _is_column(fragments: list[Fragment]) -> bool:
    widest = max(each.width for each in fragments)
    full = [each.width >= max(_FULL_LINE_SHARE * widest, _LEAST_PROSE_WIDTH * each.height) for each in fragments]
    return 2 * sum(full) >= len(fragments)


def _runs_on(fragments: list[Fragment]) -> bool:
    """Cells and the lines of an address begin with a capital or a digit."""
    return 3 * sum(each.text[0].isalpha() and not each.text[0].isupper() for each in fragments) >= len(fragments)


def _lines(rows: list[Row], widest_space: float) -> Iterator[str]:
    gaps = [_gap(above, below) for above, below in pairwise(rows)]
    usual_gap = min(median(gaps), rows[0][0].height) if gaps else 0
    for row, gap in zip(rows, [usual_gap, *gaps], strict=True):
        if gap > usual_gap + row[0].height / 3:
            yield ""
        parts = [row[0].text]
        for before, after in pairwise(row):
            parts += [" " if before.is_continued_by(after, widest_space) else "\t", after.text]
        yield "".join(parts)


def _gap(above: Row, below: Row) -> float:
    return min(each.top for each in below) - max(each.bottom for each in above)
