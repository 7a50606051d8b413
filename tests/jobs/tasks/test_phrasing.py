import pytest

from llmkit.core.jobs.tasks.phrasing import Phrasing


@pytest.mark.parametrize(
    ("text", "imperative", "owner"),
    [
        ("Also remember to feed the cat.", "Feed the cat", None),
        ("Omar will book the room.", "Book the room", "Omar"),
        ("Lena, could you please check the logs?", "Check the logs", "Lena"),
        ("Ann and Bo to draft the plan", "Draft the plan", "Ann and Bo"),
        ("OK, I'll call the bank.", "Call the bank", "Speaker"),
        ("If it rains, please close the roof.", "Close the roof", None),
        ("Someone needs to order paper.", None, None),
        ("Since you will be away, please lock up.", "Lock up", None),
        ("Talk to legal", None, None),
        ("Lunch will be served.", None, None),
        ("Fix the build @kim", None, "kim"),
    ],
)
def test_the_imperative_and_the_owner_are_the_texts_own(text, imperative, owner):
    phrasing = Phrasing.of(text)
    assert (phrasing.imperative(text), phrasing.owner(text, "Speaker")) == (imperative, owner)
