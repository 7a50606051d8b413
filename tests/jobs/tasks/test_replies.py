"""What the answers to a task say about it. Each text begins with the task."""

import pytest

from llmkit import Document
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.replies import Replies

UNOWNED = "Ilse: We need to drain the pond by Friday."
ASKED = "Ilse: Raj, could you drain the pond by Friday?"
PROMISED = "Ilse: I'll drain the pond by Friday."


def replies(*turns):
    return Replies(list(candidates(Document("\n".join(turns)).passages)))


@pytest.mark.parametrize(
    ("turns", "taker"),
    [
        ((UNOWNED, "Mei: I'll pick that up."), "Mei"),
        ((UNOWNED, "Ilse: Any takers?", "Mei: Leave that to me."), "Mei"),
        ((UNOWNED, "Mei: Oh well, yeah, happy to do it."), "Mei"),
        ((UNOWNED, "Ilse: Raj will handle that."), "Raj"),
        ((UNOWNED, "Ilse: Could you take this one, Raj?"), "Raj"),
        ((UNOWNED, "Ilse: Would you do that?", "Mei: Of course."), "Mei"),
        ((UNOWNED, "Ilse: Raj, can you do that?", "Raj: I can't.", "Mei: Then I will do it."), "Mei"),
        ((ASKED, "Raj: Actually Mei is handling the pond."), "Mei"),
        ((ASKED, "Raj: I can't, I'm in Leeds all week.", "Mei: I can cover that."), "Mei"),
        ((PROMISED, "Mei: No, I'll do that, you are busy."), "Mei"),
        ((PROMISED, "Mei: You are far too busy, Ilse.", "Mei: Let me do the pond instead."), "Mei"),
        ((PROMISED, "Mei: I can do that."), None),
        ((UNOWNED, "Mei: I'll do that, too."), None),
        ((UNOWNED, "Mei: I can't do that."), None),
        ((UNOWNED, "Mei: If nobody can, I'll do it."), None),
        ((UNOWNED, "Mei: I'll do the hedge."), None),
        ((UNOWNED, "Mei: That will do it."), None),
        ((UNOWNED, "Raj: The shed roof also leaks.", "Mei: I'll handle that."), None),
        (("Ilse: We need to clear the pond and the ditch.", "Mei: I'll do the ditch."), None),
    ],
)
def test_who_takes_a_task_over(turns, taker):
    handover = replies(*turns).handover(0)
    assert (handover and handover.name) == taker


def test_a_task_is_not_refused_once_someone_else_takes_it():
    refused = (ASKED, "Raj: Sorry, I can't.")
    taken = replies(*refused, "Mei: I'll do it.")
    assert replies(*refused).is_refused(0) and not taken.is_refused(0)
    assert taken.absorbed(0) == {1, 2}


def test_an_eager_answer_is_no_refusal():
    assert not replies(ASKED, "Raj: I can't wait to get started.").is_refused(0)


@pytest.mark.parametrize(
    ("answer", "days"),
    [
        ("Not by Friday, but I could do it on Monday.", ["Monday"]),
        ("I can't do Friday, but I can do Monday.", ["Monday"]),
        ("Sure, by Monday.", ["Monday"]),
        ("Yes. I'll get to it on Monday.", ["Monday"]),
        ("Sure. I'm out on Monday, by the way.", []),
        ("Sure. I'll be off on Monday.", []),
    ],
)
def test_only_a_promise_names_the_day(answer, days):
    promises = " ".join(replies(ASKED, f"Raj: {answer}").promises(0))
    assert [day for day in ("Friday", "Monday") if day in promises] == days
