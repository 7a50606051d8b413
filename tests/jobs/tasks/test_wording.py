"""The guards on what a model makes of a written sentence."""

import pytest

from llmkit import Document
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.wording import _rests_on, own_wording

QUOTE = "Please ask the roofer whether the tiles can be laid without new battens by Friday."


@pytest.mark.parametrize(
    ("sentence", "written", "is_used"),
    [
        (QUOTE, "Ask the roofer about the tiles without new battens", True),
        (QUOTE, "Ask the roofer by Friday about tiles without battens", True),
        (QUOTE, "Ask the roofer about battens without tiles", False),
        (QUOTE, "Lay the tiles without new battens", False),
        ("The gutters need cleaning.", "Clean the gutters", True),
    ],
)
def test_a_wording_keeps_the_verb_and_the_order_of_the_words(sentence, written, is_used):
    (candidate,) = candidates(Document(sentence).passages)
    assert _rests_on(written, own_wording(candidate), candidate, "") == is_used


@pytest.mark.parametrize(("written", "is_used"), [("Add Bo to the choir's list", True), ("Join the choir", False)])
def test_a_wording_does_not_take_its_verb_from_another_clause(written, is_used):
    said = "Ilse: I'll add Bo to the list for the choir, but he need not join every week."
    (candidate,) = candidates(Document(f"Raj: Hello.\n{said}\nRaj: Thanks.\nIlse: Bye.").passages[1:2])
    assert _rests_on(written, own_wording(candidate), candidate, "") == is_used


@pytest.mark.parametrize(("written", "is_used"), [("Post the keys to you", True), ("Post the keys to me", False)])
def test_a_wording_does_not_swap_speaker_and_listener(written, is_used):
    (candidate,) = candidates(Document("I'll post them to you.").passages)
    assert _rests_on(written, own_wording(candidate), candidate, "I found the keys.") == is_used
