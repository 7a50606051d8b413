"""The tasks that stand so far, as a document goes on to repeat them, correct them or call them off."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from llmkit.core.jobs.tasks.feedback import folded
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.jobs.tasks.task import DOUBT, Task
from llmkit.core.language.spelling import keys

# Only the latest tasks with each word are compared, which keeps the time linear in the length of the document.
_MOST_COMPARED = 16


@dataclass(eq=False)
class Entry:
    task: Task
    position: int
    """The index of the last sentence that spoke of it."""
    phrasing: Phrasing
    is_marked: bool
    is_refused: bool
    revised_at: int | None = None
    """The index of the last sentence that changed it."""
    is_called_off: bool = False
    is_doubted: bool = False
    """Whether it is called off, or seems to be."""

    @property
    def can_change(self) -> bool:
        """A second "don't" repeats a task that forbids something, and must not call it off."""
        return not (self.is_marked or self.is_doubted or self.phrasing.negations(self.task.task.partition(" (")[0]))

    @property
    def final(self) -> Task:
        if not (self.is_doubted or self.is_refused):
            return self.task
        owner = None if self.is_refused else self.task.owner
        return replace(self.task, owner=owner, confidence=round(self.task.confidence * DOUBT, 2))

    @cached_property
    def subject(self) -> set[str]:
        """What it is about, less its date."""
        return self.phrasing.subject(self._without_date)

    @cached_property
    def objects(self) -> set[str]:
        """The stems of what is worked on: the "hotel" of "book a hotel for the fair", and not the "fair"."""
        after_verb = self._without_date.partition(" ")[2]
        return self.phrasing.content(self.phrasing.later.after_object.removed_from(after_verb))

    def has_verb(self, key: str) -> bool:
        """Whether the word is a form of its verb, whose last letter may be lost or doubled: "saved", "scanning"."""
        verb, later = "".join(keys(self.task.task)[:1]), self.phrasing.later
        forms = [root + ending for root in (verb, verb[:-1], verb + verb[-1:]) for ending in later.verb_endings]
        return key == verb or key in forms or f"{verb} {key}" in later.irregular_pasts

    def is_named_by(self, words: list[str]) -> bool:
        """Whether it has all these words, and its verb or its object is among them."""
        nouns = self.phrasing.content(" ".join(word for word in words if not self.has_verb(word)))
        has_all = nouns <= self.phrasing.content(f"{self.task.task} {self.task.owner or ''}")
        return has_all and (any(map(self.has_verb, words)) or bool(nouns & self.objects))

    def is_mentioned_in(self, text: str) -> bool:
        has_object = self.phrasing.content(text) & self.objects or self.phrasing.words.pointer.search(text)
        return bool(has_object) and any(map(self.has_verb, keys(text)))

    @property
    def _without_date(self) -> str:
        return self.task.task.replace(self.task.due, "") if self.task.due else self.task.task


class TaskList:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._by_word: dict[str, list[Entry]] = defaultdict(list)

    def tasks(self) -> list[Task]:
        return [entry.final for entry in self.entries if not entry.is_called_off]

    def since(self, position: int) -> list[Entry]:
        """The latest tasks from this position on that can still change."""
        return [entry for entry in self.entries[-_MOST_COMPARED:] if entry.position >= position and entry.can_change]

    def add(self, new: Entry) -> None:
        words = new.subject or {folded(new.task.task)}
        if old := next((old for old in self._with_any(words) if self._is_repetition(old, new)), None):
            old.task, old.position = _joined(old.task, new.task), new.position
            old.is_marked = old.is_marked or new.is_marked
            return
        self.entries.append(new)
        for word in words:
            self._by_word[word].append(new)

    def _with_any(self, words: set[str]) -> Iterator[Entry]:
        """The latest first."""
        found = dict.fromkeys(entry for word in sorted(words) for entry in self._by_word[word][-_MOST_COMPARED:])
        return (entry for entry in sorted(found, key=lambda entry: -entry.position) if not entry.is_called_off)

    def _is_repetition(self, old: Entry, new: Entry) -> bool:
        """The same task for two people, or for two days, is two tasks."""
        first, second = old.task, new.task
        owners = {folded(each.owner) for each in (first, second) if each.owner}
        days = {each.due_date or folded(each.due) for each in (first, second) if each.due}
        if len(owners) > 1 or len(days) > 1:
            return False
        if folded(first.task) == folded(second.task):
            return True
        if (old.is_marked and new.is_marked) or old.position == new.position:
            return False
        if old.phrasing.negations(first.task) != new.phrasing.negations(second.task):
            return False
        fewer = min(len(old.subject), len(new.subject))
        if fewer < 2 or len(old.subject & new.subject) < fewer:
            return False
        # A model may fold an earlier task into its wording of another, which must not be lost as a repeat.
        said = new.phrasing.subject(second.quote)
        return bool(said & old.subject) or len(said & new.subject) < 2


def _joined(first: Task, second: Task) -> Task:
    """The surer mention gives the words, and the other what it leaves open."""
    main, other = (second, first) if second.confidence > first.confidence else (first, second)
    dated = main if main.due else other
    return replace(main, owner=main.owner or other.owner, due=dated.due, due_date=dated.due_date)
