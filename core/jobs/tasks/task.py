"""One action item."""

from dataclasses import dataclass, field
from datetime import date

from llmkit.core.inputs.passage import Span

DOUBT = 0.45
"""The factor for the confidence of a task that must not be among the likely ones."""


@dataclass(frozen=True)
class Task:
    task: str
    quote: str
    """The part of the input that the task rests on, verbatim, less any cue times and tags that cut it."""
    owner: str | None = None
    due: str | None = None
    """The text's own words for when."""
    due_date: date | None = None
    spans: tuple[Span, ...] = field(default=(), compare=False)
    """Where the quote's words stand in the input, in characters."""
    at: str | int | None = field(default=None, compare=False)
    """The time in a recording, as `HH:MM:SS`, or else the number of the line."""
    speaker: str | None = field(default=None, compare=False)
    """Who said it, in a meeting."""
    confidence: float = field(default=1.0, compare=False)
    """From 0 to 1. It is 1 only for what the text itself marks as a task."""
