"""What a document's headings, labels and nested lists say about each of its passages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from llmkit.core.inputs.passage import Passage, State
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.fields import Fields, describes, field_lines
from llmkit.core.language import lexicon
from llmkit.core.language.language import Language
from llmkit.core.language.spelling import keys

_GROUP_TITLE = re.compile(r"@?[^\W\d_]+(?: [^\W\d_]+)?:?")


@dataclass(frozen=True)
class Heading:
    """What a heading, or a line that ends in a colon, says about the items under it."""

    text: str = ""
    state: State | None = None
    owner: str | None = None
    level: int = 0
    lists_people: bool = False

    def followed_by(self, line: Candidate) -> "Heading":
        title, level = line.tidy.strip(": "), line.passage.level
        if state := _labelled(title) or _labelled(re.split(r" [-–—(]|:| for ", title)[0]):
            return Heading(title, state, level=level)
        if lexicon.anywhere().attendee_labels.fullmatch(title):
            return Heading(lists_people=True)
        if line.text.endswith(":") and line.phrasing.words.list_head.search(line.tidy):
            directive = line.phrasing.directive(f"{title} _")  # It stops where its action would begin: "Ann needs to:".
            name = directive.name if directive else None
            return Heading(title, "open", name if name and line.is_name(name) else None)
        is_below = level > self.level > 0 or not level
        is_name = line.phrasing.words.name.fullmatch(title) and line.phrasing.may_be_name(title)
        if self.state and is_below and (level or is_name) and lexicon.is_person(title):
            # The tasks go on, sorted by person or by day: "Action items", and then "Ann".
            owner = title.lstrip("@") if is_name and line.is_name(title) else None
            return Heading(title, self.state, owner, self.level)
        names_deadline = line.phrasing.language.dates.before_deadline.search(title.rpartition(" ")[0] + " ")
        return Heading(title if names_deadline else "")


@dataclass(frozen=True)
class _Parent:
    """An item with a list under it."""

    depth: int
    outer: Heading
    """The heading that holds again when that list is over."""
    has_notes: bool
    """Whether that list says more about it, so that only what is worded as a task there is one."""


class Outline:
    """Its attributes hold for the passage that `passages` has just given."""

    def __init__(self, default: Language | None, person: str = "") -> None:
        self.heading = Heading()
        self.people = frozenset(keys(person))
        """The words of the names of that person, and of those who take part in a meeting, or write or get a mail."""
        self._has_attendees = False
        self.fields: Fields | None = None
        self._default = default
        self._tasks_level = 0
        """The level of the heading of tasks, such as "Action items", whose section has not yet ended."""
        self._parents: list[_Parent] = []

    def passages(self, passages: Sequence[Passage]) -> Iterator[tuple[Passage, State | None]]:
        """Those that may hold a task, each with the state that is marked for it."""
        speakers = {passage.speaker for passage in passages if passage.kind == "speech" and passage.speaker}
        self._add_people(" ".join(speakers))
        all_fields = field_lines(passages)
        taken: set[int] = set()
        for index, passage in enumerate(passages):
            while self._parents and passage.depth <= self._parents[-1].depth:
                self.heading = self._parents.pop().outer
            line = Candidate(passage, 0, len(passage.text), self._default, people=self.people)
            self._add_people(f"{passage.addressee or ''} {'' if passage.label else passage.speaker or ''}")
            self.fields = None
            if index in taken:
                continue
            if index in all_fields and (state := self._state_with_fields(line)):
                self.fields, positions = all_fields[index]
                taken.update(positions)
                state = "done" if self.fields.is_done else state
                if _heads_tasks(line, passages, positions[-1] + 1):
                    self.heading = Heading(line.tidy, state, self.fields.owner, self._tasks_level)
                else:
                    self._enter_task(passage, state)
                    yield passage, state
            elif passage.kind == "heading":
                self._enter_section(line)
            elif self._names_people(line):
                self._add_people(passage.text)
                self._has_attendees = True
            elif passage.kind == "row":
                yield passage, self.heading.state
            elif passage.kind == "item" and index + 1 < len(passages) and passages[index + 1].depth > passage.depth > 0:
                yield from self._parent(line)
            else:
                if _is_running_text(passage) and not (passage.text.endswith(":") and self.heading.state):
                    self.heading = Heading()
                yield passage, self._state(line)

    def take_as_heading(self, line: Candidate) -> bool:
        """Let a line that ends in a colon head what follows. Return whether it marks that, and so is no task itself."""
        if self._parents and self._parents[-1].depth == line.passage.depth:
            return False  # `_parent` has dealt with it.
        self.heading = self.heading.followed_by(line)
        return bool(self.heading.state)

    def _enter_section(self, line: Candidate) -> None:
        self.heading, level = self.heading.followed_by(line), line.passage.level
        if self.heading.state == "open" and self.heading.level:
            self._tasks_level = self.heading.level
        elif self.heading.state == "done" or 0 < level <= self._tasks_level:
            self._tasks_level = 0

    def _state_with_fields(self, line: Candidate) -> State | None:
        """None if it is no marked task. A project or a whole section may have an owner too."""
        if _labelled(line.tidy.strip(": ")):
            return None
        if line.passage.kind == "heading":
            return "open" if 0 < self._tasks_level < line.passage.level else None
        return self._state(line)

    def _enter_task(self, task: Passage, state: State) -> None:
        """What else stands under a task with fields is a note on it."""
        if task.kind == "heading":
            self.heading = Heading()
        elif task.kind == "item":
            self._parents.append(_Parent(task.depth, self.heading, has_notes=True))
        if state == "done" and task.kind in ("heading", "item"):
            self.heading = Heading(state="done")

    def _add_people(self, text: str) -> None:
        if new := set(keys(text)) - self.people:
            self.people |= new

    def _names_people(self, line: Candidate) -> bool:
        """A list of attendees often has a checkbox for each."""
        label = line.passage.label or line.text.partition(":")[0]
        has_label = lexicon.anywhere().attendee_labels.fullmatch(label) and label != line.text.strip(": ")
        if not (has_label or self.heading.lists_people):
            return False
        return not (line.text.endswith(":") or _labelled(line.passage.label or "") or line.directive)

    def _state(self, line: Candidate) -> State | None:
        if own := line.passage.state or _labelled(line.passage.label or ""):
            return own
        is_note = line.passage.kind == "paragraph" and line.passage.depth and not line.passage.label
        is_note = is_note or describes(line.passage)
        is_note = is_note or (any(parent.has_notes for parent in self._parents) and not line.directive)
        return None if is_note and self.heading.state == "open" else self.heading.state

    def _parent(self, line: Candidate) -> Iterator[tuple[Passage, State | None]]:
        """It is a heading for its list ("Next steps", or "Website" under that), or else an item like any other."""
        passage, outer, state = line.passage, self.heading, self._state(line)
        title = line.tidy.strip(": ")
        inner = outer.followed_by(line)
        is_group = state and _GROUP_TITLE.fullmatch(line.text) and not line.directive
        is_heading = inner.lists_people or _labelled(title) or (inner.state and line.text.endswith(":"))
        if passage.state or passage.label or not (is_heading or is_group):
            has_notes = bool(state) and not line.text.endswith(":")
            self._parents.append(_Parent(passage.depth, outer, has_notes))
            yield passage, state
            if state == "done":
                self.heading = Heading(state="done")
            elif not state and line.text.endswith(":"):
                self.heading = inner
            return
        # Without a colon, "Next steps" is as often a point of the agenda, with what was said under it.
        is_topic = bool(lexicon.anywhere().topic_labels.fullmatch(line.text))
        self._parents.append(_Parent(passage.depth, outer, has_notes=is_topic))
        is_person = inner.owner and (not self._has_attendees or set(keys(title)) <= self.people)
        self.heading = inner if is_heading or is_person else replace(outer, text=title)


def _heads_tasks(line: Candidate, passages: Sequence[Passage], after_fields: int) -> bool:
    """Whether it is a heading such as "Website", whose fields hold for a list of tasks under it."""
    is_title = line.passage.kind == "heading" and not line.directive and bool(_GROUP_TITLE.fullmatch(line.tidy))
    return is_title and after_fields < len(passages) and passages[after_fields].kind == "item"


def _is_running_text(passage: Passage) -> bool:
    return passage.kind == "speech" or not (passage.kind == "item" or passage.label or passage.depth)


def _labelled(label: str) -> State | None:
    if lexicon.anywhere().todo_labels.fullmatch(label):
        return "open"
    if lexicon.anywhere().done_labels.fullmatch(label):
        return "done"
    return None
