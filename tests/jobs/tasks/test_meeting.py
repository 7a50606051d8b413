import pytest

from llmkit import Document
from llmkit.core.jobs.tasks import meeting
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.features import features

REPORT = "Ilse: The second bed gave us far more beans than the first one did last year.\n"


def sentences(text):
    return list(candidates(Document(text).passages))


def test_a_mention_of_the_next_meeting_counts_only_for_what_follows_it():
    found = sentences(REPORT * 60 + "Mei: Now for the next meeting.\n" + REPORT * 30)
    nearness = [each["after_looking_ahead"] for each in features(found, "meeting")]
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
