from llmkit import Task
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
    for number in range(count):
        standing.add(Entry(Task(f"Pay invoice {number}", ""), number, phrasing, is_marked=False))
    for number in range(0, count, 2):
        standing.call_off(f"No need to pay invoice {number}.", count + number, phrasing)
    return [task.task for task in standing.tasks()], phrasing.comparisons


def test_calling_off_removes_the_task_that_is_meant_in_linear_work():
    left, work = after_calling_off_every_other(100)
    assert left == [f"Pay invoice {number}" for number in range(1, 100, 2)]
    assert after_calling_off_every_other(400)[1] < 5 * work
