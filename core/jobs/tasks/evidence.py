"""Which question the model is asked about a sentence, and how much the wording itself speaks for a task.

A small model answers one narrow question far better than a broad one, so there are three: is it a request, a promise,
or, in a meeting, work for afterwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.candidates import Candidate
from llmkit.core.jobs.tasks.phrasing import Phrasing

_LEAST_MEETING_SENTENCES = 4
_LEAST_SPOKEN_WORDS = 4


@dataclass(frozen=True)
class Question:
    prompt: str
    yes: str
    no: str
    prior: float
    """In log-odds, to be added to the model's. docs/quality.md says how the weights were set."""


def is_meeting(found: Sequence[Candidate]) -> bool:
    spoken = sum(bool(candidate.labelled_speaker) and candidate.passage.kind != "item" for candidate in found)
    return spoken >= max(_LEAST_MEETING_SENTENCES, len(found) / 2)


def question(text: str, phrasing: Phrasing, *, in_meeting: bool) -> Question | None:
    """None where the wording alone shows that it is no task."""
    if phrasing.is_pleasantry(text) or phrasing.calls_off(text):
        return None
    if in_meeting:
        return _assignment(text, phrasing)
    if phrasing.is_borrowed:
        return Question("promise_or_not", "action", "info", -0.5)
    states_duty = phrasing.imperative(text) or phrasing.words.need.search(text)
    asks = "?" in text or phrasing.words.asking.search(text)
    if states_duty and not asks:
        return _promise(text, phrasing)
    return _request(text, phrasing)


def _assignment(text: str, phrasing: Phrasing) -> Question | None:
    if len(text.split()) < _LEAST_SPOKEN_WORDS:
        return None
    future = phrasing.words.future
    if future and not phrasing.is_borrowed and not future.search(text):
        return None
    is_for_later = dates.find_due(text, phrasing.language) or phrasing.words.later_work.search(text)
    return Question("assignment_or_not", "action", "talk", 2.8 if is_for_later else 1.3)


def _promise(text: str, phrasing: Phrasing) -> Question:
    prior = -2.0
    if phrasing.words.request.search(text):
        prior += 1
    if phrasing.imperative(text):
        prior += 1
    if phrasing.owner(text, None):
        prior += 1
    if phrasing.words.reminder.match(text):
        prior += 2
    if dates.find_due(text, phrasing.language):
        prior += 0.5
    return Question("promise_or_not", "action", "info", prior)


def _request(text: str, phrasing: Phrasing) -> Question:
    prior = 0.3
    if phrasing.words.request.search(text):
        prior += 1
    if phrasing.words.personal_question.search(text):
        prior += 0.7
    return Question("request_or_not", "request", "statement", prior)
