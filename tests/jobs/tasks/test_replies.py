"""What the answers to a task say about it. Each text begins with the task."""

import pytest

from llmkit import Document
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.replies import is_refused, promises

ASKED = "Ilse: Raj, could you drain the pond by Friday?"


def sentences(*turns):
    return list(candidates(Document("\n".join(turns)).passages))


def test_an_eager_answer_is_no_refusal():
    assert is_refused(sentences(ASKED, "Raj: Sorry, I can't."), 0)
    assert not is_refused(sentences(ASKED, "Raj: I can't wait to get started."), 0)


@pytest.mark.parametrize(
    ("answer", "days"),
    [
        ("Sure, by Monday.", ["Monday"]),
        ("Yes. I'll get to it on Monday.", ["Monday"]),
        ("Sure. I'm out on Monday, by the way.", []),
        ("Sure. I'll be off on Monday.", []),
    ],
)
def test_only_a_promise_names_the_day(answer, days):
    promised = " ".join(promises(sentences(ASKED, f"Raj: {answer}"), 0))
    assert [day for day in ("Friday", "Monday") if day in promised] == days
