from llmkit import Task
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.jobs.tasks.task_list import Entry, TaskList


class CountingPhrasing(Phrasing):
    comparisons = 0

    def negations(self, text):
        self.comparisons += 1
        return super().negations(text)


def entry(wording, position=0, phrasing=None, quote=""):
    return Entry(Task(wording, quote), position, phrasing or Phrasing.of("the"), is_marked=False, is_refused=False)


def after_saying_each_twice(count):
    phrasing, listed = CountingPhrasing.of("the"), TaskList()
    for position in range(2 * count):
        listed.add(entry(f"Pay invoice {position // 2}", position, phrasing))
    return [task.task for task in listed.tasks()], phrasing.comparisons


def test_repeats_are_merged_in_linear_work():
    listed, work = after_saying_each_twice(100)
    assert listed == [f"Pay invoice {number}" for number in range(100)]
    assert after_saying_each_twice(400)[1] < 5 * work


def test_only_a_form_of_the_verb_is_the_verb():
    words = ["use", "uses", "used", "using", "usual", "us", "user"]
    assert list(filter(entry("Use the side door").has_verb, words)) == ["use", "uses", "used", "using"]


def test_a_task_is_not_lost_because_its_wording_took_in_an_earlier_one():
    def after_the_first(wording, quote):
        listed = TaskList()
        listed.add(entry("Fetch the dry cleaning"))
        listed.add(entry(wording, 1, quote=quote))
        return [task.task for task in listed.tasks()][1:]

    both = "Fetch the dry cleaning and post the birthday card"
    assert after_the_first(both, "And the birthday card must go out.") == [both]
    assert after_the_first("Fetch the dry cleaning from the market", "I'll fetch it from the market.") == []
