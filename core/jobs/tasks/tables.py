"""Rows of a table that lists action items."""

import re
from dataclasses import dataclass

from llmkit.core.inputs.passage import Passage, Span
from llmkit.core.language import lexicon
from llmkit.core.language.pattern import Pattern

_TICK = re.compile(r"[✓✔✅☑☒]")


@dataclass(frozen=True)
class TaskRow:
    span: Span
    """The task's own cell, in the passage's text."""
    owner: str | None
    due: str | None
    is_done: bool


def task_row(row: Passage, *, under_task_heading: bool) -> TaskRow | None:
    """None if its table lists something else. A column named "Action" is not enough: manuals have those too."""
    known = lexicon.anywhere()
    cells = {
        column: (at, at + len(line.text)) for column, (at, line) in zip(row.columns, row.placed_lines, strict=True)
    }

    def span_of(heading: Pattern) -> Span | None:
        return next((span for column, span in cells.items() if heading.fullmatch(column.strip(": "))), None)

    def text_of(heading: Pattern) -> str | None:
        text = row.text[slice(*span)].strip() if (span := span_of(heading)) else ""
        return None if known.blank_cells.fullmatch(text) and not _TICK.search(text) else text

    def has(heading: Pattern) -> bool:
        return any(heading.fullmatch(column.strip(": ")) for column in row.header)

    kinds = sum(map(has, (known.owner_columns, known.due_columns, known.status_columns)))
    if has(known.task_columns) and (kinds or under_task_heading):
        span = span_of(known.task_columns)
    elif under_task_heading or (has(known.owner_columns) and has(known.due_columns)):
        span = span_of(known.subject_columns)
    else:
        return None
    if not span:
        return None
    status = text_of(known.status_columns) or ""
    is_done = bool(_TICK.search(status) or known.done_cells.fullmatch(re.sub(r"^\W+ | *[(\d].*", "", status)))
    return TaskRow(span, text_of(known.owner_columns), text_of(known.due_columns), is_done)
