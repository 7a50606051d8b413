"""A stretch of a passage that may hold one task."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from llmkit.core.inputs.passage import Passage, Span, State
from llmkit.core.jobs.cleanup.rules import tidied
from llmkit.core.jobs.tasks import names
from llmkit.core.jobs.tasks.fields import Fields
from llmkit.core.jobs.tasks.phrasing import Directive, Phrasing
from llmkit.core.language import lexicon
from llmkit.core.language.language import Language
from llmkit.core.language.spelling import capitalised

_PAUSE = re.compile(r"(?:…|\.\.\.)(?= \w)")


class Assignee(NamedTuple):
    """A name at the edge of a marked task: "Ann - book the hall", or "Book the hall (Ann)"."""

    name: str
    rest: Span
    """Where the task itself stands in the passage."""


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    start: int
    end: int
    default: Language | None = None
    """Its language, if it shows none."""
    marked: State | None = None
    """What a checkbox, a label or a heading already says about it."""
    head: str = ""
    """The sentence or heading that announces its list, and may give all items an owner or a date."""
    head_owner: str | None = None
    """The person whose name is that heading."""
    fields: Fields | None = None
    assignee: Assignee | None = None
    people: frozenset[str] = frozenset()
    """The words of the names that are known to be people's."""

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @cached_property
    def tidy(self) -> str:
        """Without fillers, stutters and slips of the tongue, and without its `assignee`."""
        first, last = self.assignee.rest if self.assignee else (self.start, self.end)
        inside = [
            (start - first, end - first) for start, end in self.passage.literals if first <= start and end <= last
        ]
        text = tidied(self.passage.text[first:last], self.default, inside)
        text = Phrasing.of(text, self.default).words.slip.removed_from(text)
        return _PAUSE.sub(",", text) if self.passage.kind == "speech" else text

    @property
    def sentence(self) -> str:
        """As the examples of a prompt are written."""
        return capitalised(self.tidy) + ("." if self.tidy[-1:].isalnum() else "")

    @cached_property
    def phrasing(self) -> Phrasing:
        return Phrasing.of(self.tidy, self.default)

    @cached_property
    def directive(self) -> Directive | None:
        found = self.phrasing.directive(self.tidy)
        if found and found.name and self.marked == "open" and not self.is_name(found.name):
            return None  # "Access to the shed" only has the form of "Ann to mow".
        return found

    def day(self, today: date) -> date:
        """The day from which its dates are counted."""
        return self.passage.date or today

    def is_name(self, text: str) -> bool:
        return f"@{text}" in self.text or names.is_name(text, self.phrasing, self.people)

    @property
    def labelled_speaker(self) -> str | None:
        """The person whose name stands in front of it, rather than the author of the whole."""
        label = self.passage.label
        return self.passage.speaker if label and lexicon.is_person(label) and not self.topic else None

    @cached_property
    def topic(self) -> str | None:
        """The "Website" of "- [ ] Website: fix the footer", which is a part of the task and not its owner."""
        label = self.passage.label
        if self.marked != "open" or not label or lexicon.anywhere().todo_labels.fullmatch(label):
            return None
        return None if lexicon.is_person(label) and self.is_name(label) else label

    @property
    def is_spoken(self) -> bool:
        return self.passage.kind == "speech" or (bool(self.labelled_speaker) and self.passage.kind != "item")
