from datetime import date

import pytest

from llmkit.core.jobs.tasks import dates, phrasing
from llmkit.core.jobs.tasks.candidates import candidates

WEDNESDAY = date(2026, 5, 13)


@pytest.mark.parametrize(
    ("text", "due", "day"),
    [
        ("Send it by Friday.", "Friday", "2026-05-15"),
        ("Send it on Wednesday", "Wednesday", "2026-05-20"),
        ("Call next Thursday", "next Thursday", "2026-05-21"),
        ("Pay tomorrow", "tomorrow", "2026-05-14"),
        ("Pay tonight", "tonight", "2026-05-13"),
        ("Renew in two weeks", "in two weeks", "2026-05-27"),
        ("File it by the end of the month", "end of the month", "2026-05-31"),
        ("Book it before 3 June", "3 June", "2026-06-03"),
        ("Book it by January 5th", "January 5th", "2027-01-05"),
        ("Pay the rent by the 1st.", "the 1st", "2026-06-01"),
        ("Due 2026-07-01", "2026-07-01", "2026-07-01"),
        ("Finish by 25/6", "25/6", "2026-06-25"),
        ("Finish by 3/4", "3/4", None),
        ("Finish next week", "next week", None),
        ("For the Monday call, send it by Friday", "Friday", "2026-05-15"),
        ("Type up the notes from Monday", None, None),
        ("Add 1/2 cup to Tuesday's batch on the 3rd floor", None, None),
    ],
)
def test_a_due_date_is_only_what_the_text_says(text, due, day):
    found = dates.find_due(text)
    assert (found and found[0], found and dates.due_date(found, WEDNESDAY)) == (due, day and date.fromisoformat(day))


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
    assert (phrasing.imperative(text), phrasing.owner(text, "Speaker")) == (imperative, owner)


def test_candidates_are_verbatim_and_know_their_marks():
    text = "# To do\n- paint\n- [x] sand\n# Log\n- ~~buy nails~~\n\nAsk Dr. Oz first and also i need to rest. Fine.\n"
    assert [(found.quote, found.marked) for found in candidates(text)] == [
        ("paint", "open"), ("sand", "done"), ("~~buy nails~~", "done"), ("Ask Dr. Oz first", None),
        ("i need to rest.", None), ("Fine.", None),
    ]  # fmt: skip


@pytest.mark.parametrize("text", ["-\xa0[\xa0]\xa0paint\n-\xa0[x]\xa0sand\n", "#\xa0To do\n•\tpaint\n1.\t[x] sand\n"])
def test_a_list_from_word_or_web_mail_keeps_its_marks(text):
    assert [(found.quote, found.marked) for found in candidates(text)] == [("paint", "open"), ("sand", "done")]
