"""From the sentences that hold a task to the list that a reader gets, with what the rest of the document adds."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import accumulate

from llmkit.core.engine.engine import Engine
from llmkit.core.inputs.document import Document
from llmkit.core.inputs.passage import clock
from llmkit.core.jobs.job import Steps, gather
from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.later_changes import LaterChanges
from llmkit.core.jobs.tasks.meeting import is_meeting
from llmkit.core.jobs.tasks.owners import Owners
from llmkit.core.jobs.tasks.replies import is_refused
from llmkit.core.jobs.tasks.task import Task
from llmkit.core.jobs.tasks.task_list import Entry, TaskList


class Listing:
    def __init__(self, engine: Engine, document: Document, found: Sequence[Candidate], today: date, is_whole: bool):
        """`is_whole` says that the document is a whole meeting."""
        self._document, self._found, self._today = document, found, today
        self._in_meeting, self._owners, self._listed = is_meeting(found), Owners(engine, found), TaskList()
        self._later = LaterChanges(found, self._listed, self._owners, today, in_whole_meeting=is_whole)

    def tasks(self, likely: list[int], worded: list[list[str]], confidences: list[float]) -> Steps[list[Task]]:
        """It takes the index of each sentence that holds a task, with its wordings and its confidence."""
        stated = yield from gather(map(self._stated, likely, worded, confidences))
        by_index = dict(zip(likely, stated, strict=True))
        for index, candidate in enumerate(self._found):
            changed = self._later.apply(index)
            for task in by_index.get(index, ()) if not changed or _asks_for_more(candidate, changed) else ():
                is_turned_down = task.confidence < 1 and is_refused(self._found, index)
                self._listed.add(Entry(task, index, candidate.phrasing, bool(candidate.marked), is_turned_down))
        return self._listed.tasks()

    def _stated(self, index: int, items: list[str], confidence: float) -> Steps[list[Task]]:
        candidate, owner = self._found[index], (yield from self._owners.owner(index))
        lines = [f"{candidate.topic}: {item}" if candidate.topic else item for item in items if item]
        tasks = [self._dated(self._placed(line, candidate), candidate, items) for line in lines]
        return [replace(task, owner=owner, confidence=round(confidence, 2)) for task in tasks]

    def _placed(self, wording: str, candidate: Candidate) -> Task:
        passage, start, end = candidate.passage, candidate.start, candidate.end
        spans = tuple(span for span in passage.spans(start, end) if span[0] < span[1])  # A subject has no place.
        at: str | int | None = None
        if (seconds := passage.time_at(start)) is not None:
            at = clock(seconds)
        elif spans:
            at = bisect_right(self._line_starts, spans[0][0])
        speaker = passage.speaker if self._in_meeting else None
        return Task(wording, self._document.quote(passage, start, end), spans=spans, at=at, speaker=speaker)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._document.text.split("\n"))]

    def _dated(self, task: Task, candidate: Candidate, items: list[str]) -> Task:
        """Its own date comes first, and then one that holds for its whole list."""
        language = candidate.phrasing.language
        if day := candidate.passage.due:
            return replace(task, due=day.isoformat(), due_date=day)
        if candidate.fields and (cell := candidate.fields.due):
            due = dates.find_due(cell, language, is_deadline=True)
            return replace(task, due=cell, due_date=dates.due_date(due, candidate.day(self._today)) if due else None)
        sources = [candidate.text]
        if len(items) > 1:
            sources = [task.task, candidate.directive.before if candidate.directive else ""]
            *others, last = (dates.find_due(item, language) for item in items)
            if last and last.is_deadline and not any(others):
                sources.append(items[-1])
        for source in [*sources, candidate.passage.label or "", candidate.head]:
            if due := dates.find_due(candidate.phrasing.words.slip.removed_from(source), language):
                return dates.with_due(task, due, candidate.day(self._today))
        return task


def _asks_for_more(sentence: Candidate, changed: Sequence[Entry]) -> bool:
    """A sentence that changes a task may also give one: "Forget the flyers, please order the posters"."""
    phrasing, action = sentence.phrasing, sentence.directive.action if sentence.directive else ""
    things = phrasing.subject(phrasing.later.between_clauses.split(action)[0].partition(" ")[2])
    return phrasing.is_work(action) and not any(things <= entry.subject or things & entry.objects for entry in changed)
