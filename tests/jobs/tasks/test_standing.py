from datetime import date

from llmkit import Document, Task
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.later import LaterChanges
from llmkit.core.jobs.tasks.owners import Owners
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.jobs.tasks.standing import Entry, Standing


class CountingPhrasing(Phrasing):
    comparisons = 0

    def content(self, text):
        self.comparisons += 1
        return super().content(text)

    def negations(self, text):
        self.comparisons += 1
        return super().negations(text)


def after_calling_off_every_other(count):
    phrasing, standing = CountingPhrasing.of("the"), Standing(in_meeting=False)
    asked = [f"Pay invoice {number}" for number in range(count)]
    called_off = [f"No need to pay invoice {number}" for number in range(0, count, 2)]
    found = list(candidates(Document(".\n\n".join(asked + called_off)).passages))
    for position, wording in enumerate(asked):
        standing.add(Entry(Task(wording, ""), position, phrasing, is_marked=False))
    revisions = LaterChanges(found, standing, Owners(None, found), date(2026, 6, 1), in_whole_meeting=False)
    for position in range(count, len(found)):
        revisions.apply(position)
    return [task.task for task in standing.tasks()], phrasing.comparisons


def test_calling_off_removes_the_task_that_is_meant_in_linear_work():
    left, work = after_calling_off_every_other(100)
    assert left == [f"Pay invoice {number}" for number in range(1, 100, 2)]
    assert after_calling_off_every_other(400)[1] < 5 * work
