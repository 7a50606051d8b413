import pytest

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


def on_a_call(*said):
    """Each is a wording and a confidence, and they lie far apart in Raj's talk."""
    standing = Standing(in_meeting=True, doubts_echoes=True)
    for number, (wording, confidence) in enumerate(said):
        task = Task(wording, "", owner="Raj", speaker="Raj", confidence=confidence)
        standing.add(Entry(task, 100 * number, Phrasing.of("the"), is_marked=False))
    return [(task.task, task.confidence >= 0.5) for task in standing.tasks()]


@pytest.mark.parametrize("confidences", [(0.7, 0.6), (0.6, 0.7)])
def test_of_two_tasks_in_much_the_same_words_the_weaker_is_unsure_but_not_lost(confidences):
    wordings = [
        "Find volunteers from Hale to dig the new pond",
        "Get volunteers from Hayle for digging out the new pond",
    ]
    said = list(zip(wordings, confidences, strict=True))
    assert on_a_call(*said) == [(wording, confidence == 0.7) for wording, confidence in said]


def test_two_tasks_on_one_thing_both_stay_likely():
    said = [("Phone the plumber about the water tank", 0.7), ("Paint the old water tank green", 0.6)]
    assert on_a_call(*said) == [(wording, True) for wording, _ in said]
