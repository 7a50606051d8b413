import pytest

from llmkit import Document
from llmkit.core.jobs.tasks import meeting
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.signs import signs

REPORT = "Ilse: The second bed gave us far more beans than the first one did last year.\n"
PROPOSAL = "Ilse: We could put the bench under the old pear tree by the wall.\n"
INTERJECTION = "Raj: Yeah.\n"


def sentences(text):
    return list(candidates(Document(text).passages))


@pytest.mark.parametrize(
    ("talk", "degree"),
    [(PROPOSAL + INTERJECTION, 1), (REPORT + INTERJECTION, 0), (PROPOSAL, 0)],
    ids=["workshop", "lively discussion", "proposals in turn"],
)
def test_a_workshop_has_both_interjections_and_proposals(talk, degree):
    assert meeting.workshop_degree(sentences(talk * 60)) == degree


def test_talk_is_lively_without_any_proposal():
    assert meeting.liveliness(sentences((REPORT + INTERJECTION) * 60)) == 1
    assert meeting.liveliness(sentences(REPORT * 60)) == 0


def test_the_chair_is_who_opens_and_closes_and_not_who_says_most():
    opening = "Mei: Welcome to the spring meeting of the allotment society.\n" * 6
    assert meeting.chair(sentences(opening + REPORT * 40 + opening)) == "Mei"


def test_a_mention_of_the_next_meeting_counts_only_for_what_follows_it():
    found = sentences(REPORT * 60 + "Mei: Now for the next meeting.\n" + REPORT * 30)
    nearness = [each["after_looking_ahead"] for each in signs(found, in_meeting=True)]
    assert not any(nearness[:61])
    assert nearness[61] > 0.5 > nearness[-1]


@pytest.mark.parametrize(
    ("top", "items", "expected"),
    [
        ("# Allotment committee meeting", 20, True),
        ("# Allotments\n\nPresent: Ilse, Raj", 20, True),
        ("# Allotments\n\n## Attendees\n- Ilse", 20, True),
        ("# Allotments", 20, False),
        ("# Meeting with Raj", 3, False),
    ],
)
def test_minutes_are_known_by_their_title_or_attendees(top, items, expected):
    text = top + "\n\n" + "- The gate is fixed\n" * items
    assert meeting.is_minutes(Document(text).passages) == expected
