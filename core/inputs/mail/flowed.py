"""Joining the lines that a mail program has wrapped, as RFC 3676 describes for `format=flowed`."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from llmkit.core.inputs.edits import Edit

_SIGNATURE_MARK = "-- "
_LINE = re.compile(r"(?P<quote>>*)(?P<stuffing> ?)(?P<content>.*)")


def unwrapping(text: str, *, deletes_space: bool) -> list[Edit]:
    """The edits that give the text as its sender typed it. `deletes_space` is the parameter `delsp`."""
    lines = text.split("\n")
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    parsed = [_LINE.match(text, start) for start, _ in zip(starts, lines, strict=False)]
    return [edit for before, line in pairwise([None, *parsed]) if line for edit in _edits(before, line, deletes_space)]


def before_unwrapping(edit: Edit, unwrapped_by: Sequence[Edit]) -> Edit:
    """An edit to the joined text, as one to the wrapped text."""
    return Edit(_position(edit.start, unwrapped_by), _position(edit.end, unwrapped_by), edit.text)


def _position(position: int, unwrapped_by: Sequence[Edit]) -> int:
    """At a join it lies on the later line, so that an edit never parts a line's last space from its end."""
    for start, end, new in unwrapped_by:
        if start + len(new) > position:
            break
        position += end - start - len(new)
    return position


def _edits(before: re.Match[str] | None, line: re.Match[str], deletes_space: bool) -> Iterator[Edit]:
    if before and _runs_on(before, line):
        yield Edit(before.end() - deletes_space, line.start("content"))
    elif line["stuffing"] and not line["quote"]:
        # Without a space before it, the sender's own ">" would be read as a quotation.
        yield Edit(*line.span("stuffing"), "\N{NO-BREAK SPACE}" if line["content"].startswith(">") else "")


def _runs_on(before: re.Match[str], line: re.Match[str]) -> bool:
    if _SIGNATURE_MARK in (before["content"], line["content"]):
        return False
    return before["content"].endswith(" ") and before["quote"] == line["quote"] and bool(line["content"])
