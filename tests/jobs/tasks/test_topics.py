import pytest

from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.jobs.tasks.topics import checked, is_thin

ENGLISH = Phrasing.of("the")
TALK = "The water tank by the gate leaks, and the plumber has a quote for a new water tank. I'll sign the quote."


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("Sign the draft by Friday", True),
        ("Take a look", True),
        ("Send this form to the council's planning office", True),
        ("Send the planting plan to the parish council", False),
    ],
)
def test_a_wording_is_thin_if_it_could_be_about_many_things(wording, expected):
    assert is_thin(wording, ENGLISH) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (" leak in the water tank.", "leak in the water tank"),
        (" status of the water tank", "water tank"),
        (" leak in the shed roof", None),
        (" tank for the water tank", None),
        (" quote from the plumber", None),
        (" water tank that does not leak", None),
        (" plumber by the gate", None),
        ("", None),
    ],
    ids=["sound", "empty opening", "invented", "stuck", "little new", "negated", "an aside", "empty"],
)
def test_a_topic_is_in_the_talks_own_words_and_adds_to_the_task(reply, expected):
    assert checked(reply, "Sign the quote", TALK, ENGLISH) == expected


def test_a_topic_takes_no_negation_from_elsewhere_in_the_talk():
    assert checked(" tank that does not leak", "Sign the quote", f"I do not know. {TALK}", ENGLISH) is None
