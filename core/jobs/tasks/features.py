"""What speaks for or against a task in a sentence's wording, and in the talk around it. No model is asked here."""

import math
from collections.abc import Sequence
from itertools import accumulate

from llmkit.core.jobs.tasks import dates, meeting
from llmkit.core.jobs.tasks.candidate import Candidate

Features = dict[str, float]
_SHORT_WORDS, _LONG_WORDS = 5, 30
_NEIGHBOURS = 8
_OPENING_WORDS, _CLOSING_WORDS, _AHEAD_WORDS = 400, 400, 80  # In how many words a feature fades to about a third.
_ORDERS = {"order", "ongoing_work", "others_plan", "sharing_out"}


def features(found: Sequence[Candidate], kind: str) -> list[Features]:
    """For each candidate, the features that it shows. Most are 1, and one that is absent is left out."""
    if kind == "minutes":
        return _in_minutes(found)
    shown = list(map(_own_features, found))
    if kind == "writing":
        return shown
    gives_order = [not _ORDERS.isdisjoint(each) for each in shown]
    ends = list(accumulate(len(candidate.text.split()) for candidate in found))
    is_whole, looked_ahead = meeting.is_whole(found), -math.inf
    for index, (each, end) in enumerate(zip(shown, ends, strict=True)):
        # Tasks come in runs, which are often announced: "So, before next time".
        around = gives_order[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
        each["orders_around"] = 2 * (sum(around) - gives_order[index]) / _NEIGHBOURS
        each["after_looking_ahead"] = math.exp((looked_ahead - end) / _AHEAD_WORDS)
        looked_ahead = end if "looking_ahead" in each else looked_ahead
        if is_whole:  # Work is shared out at the end, so each feature has a second weight there.
            closing = math.exp((end - ends[-1]) / _CLOSING_WORDS)
            each |= {f"closing_{name}": closing * value for name, value in each.items()}
            each["opening"] = math.exp(-end / _OPENING_WORDS)
        else:
            each["excerpt"] = 1.0
    return shown


def _in_minutes(found: Sequence[Candidate]) -> list[Features]:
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
        shown.append(_own_features(candidate) | {name: 1.0 for name, is_shown in of_layout.items() if is_shown})
    return shown


def _own_features(candidate: Candidate) -> Features:
    text, phrasing, directive = candidate.tidy, candidate.phrasing, candidate.directive
    patterns = phrasing.language.task_features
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
