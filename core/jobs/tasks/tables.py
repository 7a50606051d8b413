"""Rows of a table that lists action items."""

from typing import NamedTuple

from llmkit.core.inputs.passage import Passage, Span
from llmkit.core.jobs.tasks.fields import Fields
from llmkit.core.language import lexicon
from llmkit.core.language.pattern import Pattern


class TaskRow(NamedTuple):
    span: Span
    """The task's own cell, in the passage's text."""
    fields: Fields


def task_row(row: Passage, *, under_task_heading: bool) -> TaskRow | None:
    """None if its table lists something else. A column named "Action" is not enough: manuals have those too."""
    known = lexicon.anywhere()
    cells = {
        column.strip(": "): (at, at + len(line.text))
        for column, (at, line) in zip(row.columns, row.placed_lines, strict=True)
    }

    def span_of(heading: Pattern) -> Span | None:
        return next((span for column, span in cells.items() if heading.fullmatch(column)), None)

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
    return TaskRow(span, Fields.read({column: row.text[start:end] for column, (start, end) in cells.items()}))
