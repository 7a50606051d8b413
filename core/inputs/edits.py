"""Edits to a text, and the writer that turns a job's edits to a passage into edits to its document."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from llmkit.core.inputs.passage import Line, Passage, Piece


class Edit(NamedTuple):
    """Put `text` in the place of `start:end`."""

    start: int
    end: int
    text: str = ""


def applied(text: str, edits: Iterable[Edit]) -> str:
    parts: list[str] = []
    position = 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        parts += (text[position : edit.start], edit.text)
        position = max(position, edit.end)
    return "".join([*parts, text[position:]])


def insertion(at: int, text: str) -> Edit:
    return Edit(at, at, text)


def inverted(text: str, edits: Iterable[Edit]) -> list[Edit]:
    """The edits that lead from `applied(text, edits)` back to `text`."""
    inverse = []
    shift = 0
    for start, end, new in edits:
        inverse.append(Edit(start + shift, start + shift + len(new), text[start:end]))
        shift += len(new) - (end - start)
    return inverse


def placed(text: str, passage: Passage, edits: Iterable[Edit]) -> list[Edit]:
    """The edits to the document's `text`. Space closes up around deleted words, so a job need not see to that."""
    edits = list(edits)
    if not edits:
        return []
    # One entry for each character of the passage: what it has become.
    result = list(passage.text)
    for edit in edits:
        _apply(result, passage.text, edit)
    _close_up(result, passage)
    found: list[Edit] = []
    for position, line in passage.placed_lines:
        own = result[position : position + len(line.text)]
        if "".join(own) != line.text:
            for copy in (line, *line.copies):
                found += _line_edits(text, copy, own)
    return sorted(set(found))  # A wrapper that spans lines is met in each of them.


def _apply(result: list[str], text: str, edit: Edit) -> None:
    if edit.start < edit.end:
        result[edit.start : edit.end] = [edit.text] + [""] * (edit.end - edit.start - 1)
    elif edit.start == len(text) or (edit.start and not text[edit.start - 1].isspace()):
        result[edit.start - 1] += edit.text  # A mark stays with the word before it, also at the end of a cue.
    else:
        result[edit.start] = edit.text + result[edit.start]


def _close_up(result: list[str], passage: Passage) -> None:
    """Leave one space where words went, and none at either end of a line."""
    text = passage.text
    edges = {at for position, line in passage.placed_lines for at in (position, position + len(line.text) - 1)}
    for is_hole, group in groupby(range(len(result)), key=lambda at: not result[at].strip()):
        hole = list(group)
        if not is_hole or all(result[at] or text[at].isspace() for at in hole):
            continue
        spaces = [at for at in hole if result[at]]
        if breaks := [at for at in spaces if not text[at].isspace()]:
            # A line end that was put in takes the place of the spaces, and the line's own end counts towards it.
            spaces = [at for at in spaces if at not in breaks]
            result[breaks[0]] = result[breaks[0]][len(edges.intersection(hole)) :]
        elif spaces and edges.isdisjoint(hole):
            # A space just inside `**` would end the emphasis, so the one that stays is the outermost.
            spaces.remove(min(reversed(spaces), key=lambda at: _depth(passage, at)))
        for at in spaces:
            result[at] = ""


def _depth(passage: Passage, position: int) -> int:
    """How many wrappers are around this character."""
    ((start, end),) = passage.spans(position, position + 1)
    wrappers = passage.line_at(position).wrappers
    return sum(wrapper.opening[1] <= start and end <= wrapper.closing[0] for wrapper in wrappers)


def _line_edits(text: str, line: Line, result: list[str]) -> list[Edit]:
    edits: list[Edit] = []
    position = 0
    for piece in line.pieces:
        edits += _piece_edits(piece, result[position : position + len(piece.text)])
        position += len(piece.text)
    if line.in_json:
        edits = [edit._replace(text=json.dumps(edit.text, ensure_ascii=text.isascii())[1:-1]) for edit in edits]
    if line.bare_cell and line.bare_cell.separator in "".join(result):
        start, end = line.bare_cell.span
        return [Edit(start, end, '"' + edited_part(text, start, end, edits).replace('"', '""') + '"')]
    for wrapper in sorted(line.wrappers, key=lambda wrapper: wrapper.closing):  # The inner ones come first.
        start, end = wrapper.opening[1], wrapper.closing[0]
        if start < end and not edited_part(text, start, end, edits):
            edits += (Edit(*wrapper.opening), Edit(*wrapper.closing))
    if not "".join(result) and not line.in_json:
        start = text.rfind("\n", 0, line.pieces[0].start) + 1
        end = text.find("\n", line.pieces[-1].end) + 1 or len(text)
        if not edited_part(text, start, end, edits).strip("> \t\n"):
            return [Edit(start, end)]  # A blank line would end its cue or its paragraph.
    return edits


def _piece_edits(piece: Piece, result: list[str]) -> Iterator[Edit]:
    if "".join(result) == piece.text:
        return
    if piece.is_escape:
        yield Edit(piece.start, piece.end, "".join(result))
        return
    for is_deleted, group in groupby(range(len(result)), key=lambda at: not result[at]):
        run = list(group)
        if is_deleted:
            yield Edit(piece.start + run[0], piece.start + run[-1] + 1)
        else:
            changed = (at for at in run if result[at] != piece.text[at])
            yield from (Edit(piece.start + at, piece.start + at + 1, result[at]) for at in changed)


def edited_part(text: str, start: int, end: int, edits: list[Edit]) -> str:
    """`text[start:end]` after those of the edits that lie within it."""
    inside = (edit for edit in edits if start <= edit.start and edit.end <= end)
    return applied(text[start:end], (Edit(edit.start - start, edit.end - start, edit.text) for edit in inside))
