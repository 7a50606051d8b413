"""Whether someone could act on a meeting's task a week later, without the transcript."""

import math

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.tasks.candidates import Candidate
from llmkit.core.jobs.tasks.question import Question, scale
from llmkit.core.jobs.tasks.task import Task
from llmkit.core.jobs.tasks.wording import own_wording, stands_alone

DOUBT = 0.45
"""The factor for a task that must not be among the likely ones."""
_IS_CLEAR = Question("clear_or_not")
_LONGEST_WORDS = 24
_MOST_COMMAS = 2
# Log-odds that are taken off: for what nobody took on and no day was set for, and at the least for rough wording.
_UNCLAIMED, _ROUGH = 0.8, 0.8


def spoken_confidence(engine: Engine, task: Task, candidate: Candidate, strictness: float) -> Steps[float]:
    """The task's confidence, lowered as far as its wording would leave a reader guessing.

    `strictness` is from 0 to 1. It is low in lively talk, where most real assignments are roughly worded too.
    """
    phrasing, least = candidate.phrasing, task.confidence * DOUBT
    if phrasing.is_borrowed:
        return task.confidence
    is_on_the_spot = any(phrasing.words.on_the_spot.search(each) for each in (task.task, own_wording(candidate) or ""))
    if is_on_the_spot or not phrasing.subject(task.task.partition(" ")[2]):
        return least
    if not _is_a_list_line(task, candidate):
        return strictness * least + (1 - strictness) * _lowered(task.confidence, _ROUGH)
    if not strictness:
        return task.confidence
    margin = yield from _IS_CLEAR.margin(task.task)
    doubt = max(-scale(engine, _IS_CLEAR.name).evidence(margin), 0)
    if not task.owner and not task.due:
        doubt += _UNCLAIMED
    return _lowered(task.confidence, strictness * doubt)


def _lowered(confidence: float, log_odds: float) -> float:
    """Wording makes a task unsure and no less than that, so that `--all` still lists it."""
    odds = confidence / (1 - confidence) * math.exp(-log_odds)
    return max(odds / (1 + odds), confidence * DOUBT)


def _is_a_list_line(task: Task, candidate: Candidate) -> bool:
    wording, phrasing, directive = task.task, candidate.phrasing, candidate.directive
    if not directive and wording == phrasing.as_item(candidate.tidy):
        return False
    if directive and directive.is_bare and not task.owner:  # Mostly the rest of a sentence that a pause cut in two.
        return False
    if len(wording.split()) > _LONGEST_WORDS or wording.count(",") > _MOST_COMMAS:
        return False
    return bool(phrasing.imperative(wording)) and stands_alone(wording, phrasing)
