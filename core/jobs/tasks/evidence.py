"""Which question the model is asked about a sentence, and how much the wording itself speaks for a task.

A small model answers one narrow question far better than a broad one, so there are three: is it a request, a promise,
or, in a meeting, work for afterwards.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from llmkit.core.jobs.tasks import dates, phrasing
from llmkit.core.jobs.tasks.candidates import Candidate
from llmkit.core.language.lexicon import language

_LEAST_MEETING_SENTENCES = 4
_NEED = re.compile(r"\b(?:needs?|ha(?:ve|s) to|got to|gotta|must|forgot to|ought to)\b", re.IGNORECASE)
_PERSONAL_QUESTION = re.compile(r"\b(?:you|we)\b.*\?", re.IGNORECASE)
_LATER_WORK = re.compile(r"next (?:meeting|time)|work(?:ing)? (?:on|together)|look(?:ing)? into", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    prompt: str
    yes: str
    no: str
    prior: float
    """In log-odds, to be added to the model's. docs/quality.md says how the weights were set."""


def is_meeting(found: Sequence[Candidate]) -> bool:
    spoken = sum(bool(candidate.speaker) and not candidate.in_list for candidate in found)
    return spoken >= max(_LEAST_MEETING_SENTENCES, len(found) / 2)


def question(text: str, *, in_meeting: bool) -> Question | None:
    """None where the wording alone shows that it is no task."""
    if phrasing.is_pleasantry(text) or phrasing.calls_off(text):
        return None
    is_english, is_dated = language(re.findall(r"\w+", text.lower())) == "en", bool(dates.find_due(text))
    if in_meeting:
        if len(text.split()) < 4 or (is_english and not phrasing.FUTURE.search(text)):
            return None
        return Question("assignment_or_not", "action", "talk", 1.3 + 1.5 * (is_dated or bool(_LATER_WORK.search(text))))
    is_asking, has_action = bool(phrasing.REQUEST.search(text)), bool(phrasing.imperative(text))
    if not is_english or ((has_action or _NEED.search(text)) and not phrasing.ASKING.search(text)):
        is_named, is_reminder = bool(phrasing.owner(text, None)), bool(phrasing.REMINDER.match(text))
        signs = is_asking + has_action + is_named + 2 * is_reminder + 0.5 * is_dated
        return Question("promise_or_not", "action", "info", signs - 2 if is_english else -0.5)
    return Question(
        "request_or_not", "request", "statement", 0.3 + is_asking + 0.7 * bool(_PERSONAL_QUESTION.search(text))
    )
