"""The tasks that stand so far, as a document goes on to repeat them, correct them or call them off."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from llmkit.core.jobs.tasks.feedback import folded
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.jobs.tasks.task import Task

# Only the latest tasks with each word are compared, which keeps the time linear in the length of the document.
_MOST_COMPARED = 16
_NEARBY_SENTENCES = 12


@dataclass(eq=False)
class Entry:
    task: Task
    position: int
    """The index of the last sentence that spoke of it."""
    phrasing: Phrasing
    is_marked: bool
    is_called_off: bool = False

    @cached_property
    def subject(self) -> set[str]:
        """What it is about, less its date."""
        return self.phrasing.subject(self._without_date)

    @cached_property
    def details(self) -> set[str]:
        return self.phrasing.details(self._without_date)

    @property
    def _without_date(self) -> str:
        return self.task.task.replace(self.task.due, "") if self.task.due else self.task.task


class Standing:
    def __init__(self, *, in_meeting: bool) -> None:
        self._in_meeting = in_meeting
        self._entries: list[Entry] = []
        self._by_word: dict[str, list[Entry]] = defaultdict(list)

    def tasks(self) -> list[Task]:
        return [entry.task for entry in self._entries if not entry.is_called_off]

    def latest(self, since: int) -> list[Entry]:
        """The tasks of the last sentence that had any, unless it came before position `since` or is marked."""
        last = self._entries[-_MOST_COMPARED:]
        position = max([since, *(entry.position for entry in last)])
        return [entry for entry in last if entry.position == position and not (entry.is_marked or entry.is_called_off)]

    def add(self, new: Entry) -> None:
        words = new.subject or {folded(new.task.task)}
        if old := next((old for old in self._with_any(words) if self._is_repetition(old, new)), None):
            old.task, old.position = _joined(old.task, new.task), new.position
            old.is_marked = old.is_marked or new.is_marked
            return
        self._entries.append(new)
        for word in words:
            self._by_word[word].append(new)

    def call_off(self, text: str, position: int, phrasing: Phrasing) -> None:
        """Remove the one task that `text` names, or, if it names nothing, the one just before it."""
        subject = phrasing.subject(phrasing.without_calling_off(text))
        meant = [entry for entry in self._with_any(subject) if subject <= entry.phrasing.content(entry.task.task)]
        if not subject:
            meant = self.latest(position - 1)
        elif self._in_meeting and len(subject) == 1:
            meant = [entry for entry in meant if position - entry.position <= _NEARBY_SENTENCES]
        if len(meant) == 1 and not meant[0].is_marked:
            meant[0].is_called_off = True

    def naming(self, words: set[str], position: int) -> list[Entry]:
        """The tasks with any of these words. In a meeting, where the same words keep coming up, only those nearby."""
        earliest = position - _NEARBY_SENTENCES if self._in_meeting else 0
        return [entry for entry in self._with_any(words) if entry.position >= earliest]

    def _with_any(self, words: set[str]) -> Iterator[Entry]:
        """The latest first."""
        found = dict.fromkeys(entry for word in sorted(words) for entry in self._by_word[word][-_MOST_COMPARED:])
        return (entry for entry in sorted(found, key=lambda entry: -entry.position) if not entry.is_called_off)

    def _is_repetition(self, old: Entry, new: Entry) -> bool:
        """The same task for two people, or for two days, is two tasks."""
        first, second = old.task, new.task
        if first.owner and second.owner and folded(first.owner) != folded(second.owner):
            return False
        if (
            first.due
            and second.due
            and (first.due_date or folded(first.due)) != (second.due_date or folded(second.due))
        ):
            return False
        if folded(first.task) == folded(second.task):
            return True
        if (old.is_marked and new.is_marked) or old.position == new.position:
            return False
        if old.phrasing.negations(first.task) != new.phrasing.negations(second.task):
            return False
        if old.details - new.details and new.details - old.details:
            return False
        shared, fewer = len(old.subject & new.subject), min(len(old.subject), len(new.subject))
        if self._in_meeting and new.position - old.position <= _NEARBY_SENTENCES:
            return shared >= 2 and 3 * shared >= 2 * fewer
        return shared == fewer and shared >= 2


def _joined(first: Task, second: Task) -> Task:
    """The surer mention gives the words, and the other what it leaves open."""
    main, other = (second, first) if second.confidence > first.confidence else (first, second)
    dated = main if main.due else other
    return replace(main, owner=main.owner or other.owner, due=dated.due, due_date=dated.due_date)
