"""What speaks for or against a task in a sentence's wording, and in the talk around it. No model is asked here."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate

from llmkit.core.jobs.tasks import dates, meeting
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.replies import reply_to

Signs = dict[str, float]
_SHORT_WORDS, _LONG_WORDS = 5, 30
_NEIGHBOURS = 4
# In how many words a sign fades to about a third.
_OPENING_WORDS, _CLOSING_WORDS, _LAST_WORDS, _AHEAD_WORDS = 400, 400, 70, 80
_MOST_OWN_ORDERS = 3
_PLANS = ("promise", "shared_plan", "asking", "order", "others_plan", "later", "naming_tasks", "ongoing_work")
_ORDERS = ("order", "ongoing_work", "others_plan")
_ANNOUNCEMENTS = ("later", "naming_tasks", "winding_up")
# These signs count differently in an excerpt and in a workshop, and have a second weight for each.
_VARYING = """always closing closing_plans plans_around order ongoing_work addressing vague promise shared_plan
    offer possibility past your_duty asking chair announced orders_around sharing_out last_words opening work_ahead
    lead_in_to_work own_orders after_looking_ahead""".split()


def signs(found: Sequence[Candidate], *, in_meeting: bool) -> list[Signs]:
    """For each candidate, the signs that it shows. Most are 1, and one that is absent is left out."""
    own = list(map(_own_signs, found))
    if not in_meeting:
        return own
    shown = [each | _signs_around(found, own, index) for index, each in enumerate(own)]
    if not meeting.is_whole(found):
        return [each | {f"excerpt_{name}": each[name] for name in _VARYING if name in each} for each in shown]
    workshop, chair = meeting.workshop_degree(found), meeting.chair(found)
    for candidate, each, of_place in zip(found, shown, _signs_of_place(found, own), strict=True):
        each |= of_place
        each["closing_plans"] = each["closing"] * each["plans_around"]
        each["chair"] = float(candidate.passage.speaker == chair)
        if workshop and not ("lead_in_to_work" in each and "date" in each):  # Work with a date is a task in any talk.
            each |= {f"workshop_{name}": workshop * each[name] for name in _VARYING if name in each}
    return shown


def signs_in_minutes(found: Sequence[Candidate]) -> list[Signs]:
    """Much of an agenda is worded like a task, and only its place on the page shows the difference."""
    shown = []
    for candidate, following in zip(found, [*found[1:], None], strict=True):
        passage, directive = candidate.passage, candidate.directive
        of_layout = {
            "top_item": passage.depth == 1,
            "nested_item": passage.depth > 1,
            "has_items": following is not None and following.passage.depth > passage.depth > 0,
            "link": "://" in candidate.text,
            "labelled": candidate.labelled_speaker is not None,
            "no_directive": directive is None,
            "named_work": bool(directive and directive.name and candidate.phrasing.is_work(directive.action)),
        }
        shown.append(_own_signs(candidate) | {name: 1.0 for name, is_shown in of_layout.items() if is_shown})
    return shown


def _signs_of_place(found: Sequence[Candidate], own: list[Signs]) -> Iterator[Signs]:
    """How near each sentence is to the meeting's start, to its end, and to the last mention of what comes next."""
    ends = list(accumulate(len(candidate.text.split()) for candidate in found))
    looked_ahead = -math.inf
    for end, each in zip(ends, own, strict=True):
        yield {
            "opening": math.exp(-end / _OPENING_WORDS),
            "closing": math.exp((end - ends[-1]) / _CLOSING_WORDS),
            "last_words": math.exp((end - ends[-1]) / _LAST_WORDS),
            "after_looking_ahead": math.exp((looked_ahead - end) / _AHEAD_WORDS),
        }
        if "looking_ahead" in each:
            looked_ahead = end


def _signs_around(found: Sequence[Candidate], own: list[Signs], index: int) -> Signs:
    """Tasks come in runs, which are often announced: "So, before next time"."""

    def showing(names: tuple[str, ...], distance: int) -> list[int]:
        around = range(max(0, index - distance), min(index + distance + 1, len(found)))
        return [other for other in around if other != index and not own[other].keys().isdisjoint(names)]

    speaker = found[index].passage.speaker
    plans = [other for other in showing(_PLANS, _NEIGHBOURS) if "winding_up" not in own[other]]
    orders = showing((*_ORDERS, "sharing_out"), _NEIGHBOURS + 1)
    own_orders = sum(found[other].passage.speaker == speaker for other in orders)
    reply = reply_to(found, index) if "asking" in own[index] or "order" in own[index] else None
    return {
        "plans_around": min(sum(found[other].passage.speaker == speaker for other in plans) / _NEIGHBOURS, 1),
        "orders_around": len(showing(_ORDERS, 2 * _NEIGHBOURS)) / _NEIGHBOURS,
        "own_orders": min(own_orders, _MOST_OWN_ORDERS) / 2,
        "announced": float(bool(showing(_ANNOUNCEMENTS, 2 * _NEIGHBOURS))),
        "accepted": float(reply is not None and bool(found[reply].phrasing.words.acceptance.match(found[reply].tidy))),
    }


def _own_signs(candidate: Candidate) -> Signs:
    text, phrasing, directive = candidate.tidy, candidate.phrasing, candidate.directive
    patterns = phrasing.language.task_signs
    shown = {name: bool(getattr(patterns, name).search(text)) for name in patterns.key_types()}
    shown |= {
        "always": True,
        "short": len(text.split()) < _SHORT_WORDS,
        "long": len(text.split()) > _LONG_WORDS,
        "question": text.endswith("?"),
        "broken_off": text.endswith(("…", "...", ",")),
        "date": dates.find_due(text, phrasing.language) is not None,
        "vague": len(phrasing.subject(directive.action if directive else text)) < 2,
    }
    if directive:
        # No list has every verb. Any will do where someone is to do it to something by a day: "repaint the hall".
        has_doer = directive.is_speakers or directive.is_listeners or directive.name
        is_dated_work = has_doer and shown["date"] and phrasing.has_imperative_form(directive.action)
        is_work = phrasing.is_work(directive.action) or bool(is_dated_work and phrasing.imperative(directive.action))
        shown |= {
            "imperative": directive.is_bare,
            "lead_in": not directive.is_bare,
            "lead_in_to_work": is_work and not directive.is_bare,
            "own_work": is_work and directive.is_speakers,
            "named": directive.name is not None,
        }
    return {name: 1.0 for name, is_shown in shown.items() if is_shown}
