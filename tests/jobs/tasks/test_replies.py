"""What the answers to a task say about it. Each text begins with the task."""

from llmkit import Document
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.replies import is_refused

ASKED = "Ilse: Raj, could you drain the pond by Friday?"


def sentences(*turns):
    return list(candidates(Document("\n".join(turns)).passages))


def test_an_eager_answer_is_no_refusal():
    assert is_refused(sentences(ASKED, "Raj: Sorry, I can't."), 0)
    assert not is_refused(sentences(ASKED, "Raj: I can't wait to get started."), 0)
