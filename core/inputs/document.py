"""A job's input."""

import datetime
from dataclasses import dataclass


@dataclass(frozen=True)
class Document:
    """Text, with what its file says about it. A job takes one of these wherever it takes plain text."""

    text: str
    date: datetime.date | None = None
    author: str | None = None
