from datetime import date

import pytest

from llmkit.core.jobs.tasks import dates
from llmkit.core.language import lexicon

WEDNESDAY = date(2026, 5, 13)


@pytest.mark.parametrize(
    ("text", "due", "day"),
    [
        ("Send it by Friday.", "Friday", "2026-05-15"),
        ("Send it on Wednesday", "Wednesday", "2026-05-20"),
        ("Call next Thursday", "next Thursday", "2026-05-21"),
        ("Call this Wednesday", "this Wednesday", "2026-05-13"),
        ("Reply within 3 days", "within 3 days", "2026-05-16"),
        ("Ship by the end of next week", "end of next week", "2026-05-22"),
        ("Ship by the end of June", "end of June", "2026-06-30"),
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
        ("Send it by the end of the day", "end of the day", "2026-05-13"),
        ("At the end of the day, we need a plan", None, None),
        ("Type up the notes from Monday", None, None),
        ("I was going through them this morning, and I need to renew the policy", None, None),
        ("Anyone who joined today, please sign the register", None, None),
        ("We don't have to settle it on Friday, but please read the lease", None, None),
        ("I phoned them today and I'll send the form tomorrow", "tomorrow", "2026-05-14"),
        ("I was hoping you could sign it today", "today", "2026-05-13"),
        ("We agreed to sign it today", "today", "2026-05-13"),
        ("Send the slides you promised today", "today", "2026-05-13"),
        ("You don't need to pay until Friday", "Friday", "2026-05-15"),
        ("Add 1/2 cup to Tuesday's batch on the 3rd floor", None, None),
    ],
)
def test_a_due_date_is_only_what_the_text_says(text, due, day):
    found = dates.find_due(text, lexicon.fallback())
    assert (found and found.text, found and dates.due_date(found, WEDNESDAY)) == (due, day and date.fromisoformat(day))
