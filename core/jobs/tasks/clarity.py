"""Whether someone could act on a meeting's task a week later, without the transcript."""

import math

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.question import Question, scale
from llmkit.core.jobs.tasks.task import DOUBT, Task
from llmkit.core.jobs.tasks.weighing import CLARITY, MODEL, probability, weighed
from llmkit.core.jobs.tasks.wording import own_wording, stands_alone, telling_words
from llmkit.core.language.spelling import keys

_IS_CLEAR = Question("clear_or_not")
_LONGEST_WORDS = 24
_MOST_COMMAS = 2
_ABLE_SEPARATION = 2.0  # SmolLM2-1.7B has 1.8, and SmolLM3-3B 2.5.
_ROUGH = 0.8  # The log-odds that rough wording costs in lively talk.


def spoken_confidence(engine: Engine, task: Task, candidate: Candidate, strictness: float) -> Steps[float]:
    """The task's confidence, lowered as far as its wording would leave a reader guessing.

    `strictness` is from 0 to 1. It is low in lively talk, where most real assignments are roughly worded too. At 1, the
    result estimates whether a reader keeps the line as it is. Wording makes a task unsure and no less than that, so
    that `--all` still lists it.
    """
    phrasing, least = candidate.phrasing, task.confidence * DOUBT
    if phrasing.is_borrowed:
        return task.confidence
    if is_no_work_for_later(task.task, candidate) or not phrasing.subject(task.task.partition(" ")[2]):
        return least
    lenient = task.confidence
    if not is_a_list_line(task, candidate):
        lenient = max(probability(_log_odds(task.confidence) - _ROUGH), least)
    if not strictness:
        return lenient
    kept = least
    if not is_pieced_together(task, candidate) or _can_piece_together(engine):
        kept = probability(weighed(CLARITY, (yield from clarity_signs(engine, task, candidate))))
    return strictness * min(max(kept, least), task.confidence) + (1 - strictness) * lenient


def _can_piece_together(engine: Engine) -> bool:
    """A model that tells clear lines from vague ones well words such a task as well as any other."""
    return scale(engine, _IS_CLEAR.name).separation >= _ABLE_SEPARATION


def is_no_work_for_later(wording: str, candidate: Candidate) -> bool:
    on_the_spot = candidate.phrasing.words.on_the_spot
    is_on_the_spot = on_the_spot.search(wording) or on_the_spot.search(own_wording(candidate) or "")
    return bool(is_on_the_spot) or is_done_already(wording, candidate)


def is_done_already(wording: str, candidate: Candidate) -> bool:
    """Whether the model made "Answer the agent" of "I answered the agent"."""
    verb = wording.partition(" ")[0].lower()
    reports = candidate.phrasing.words.reported.matches(candidate.tidy)
    return not candidate.directive and any(report["verb"].lower().startswith(verb) for report in reports)


def is_pieced_together(task: Task, candidate: Candidate) -> bool:
    """Whether the model did more than say what "it" stands for, or shorten what an owner has taken on.

    A small one then often takes the wrong thing from the talk around, in a line that reads well all the same.
    """
    phrasing, own, wording = candidate.phrasing, own_wording(candidate) or "", " ".join(keys(task.task))
    if wording in " ".join(keys(own)):
        return False
    if phrasing.subject(task.task.partition(" ")[2]) <= phrasing.content(candidate.tidy):
        return not task.owner
    pointer = phrasing.words.pointer.search(own)
    return not (pointer and wording.startswith(" ".join(keys(own[: pointer.start()]))))


def is_a_list_line(task: Task, candidate: Candidate) -> bool:
    """Whether it is a short imperative that says what is to be done, and to what."""
    wording, phrasing, directive = task.task, candidate.phrasing, candidate.directive
    if not directive and wording == phrasing.as_item(candidate.tidy):
        return False
    if directive and directive.is_bare and not task.owner:  # Mostly the rest of a sentence that a pause cut in two.
        return False
    if len(wording.split()) > _LONGEST_WORDS or wording.count(",") > _MOST_COMMAS:
        return False
    if phrasing.words.no_outcome.search(wording):
        return False
    return bool(phrasing.imperative(wording)) and stands_alone(wording, phrasing)


def clarity_signs(engine: Engine, task: Task, candidate: Candidate) -> Steps[dict[str, float]]:
    """The model's opinion of the wording, and all else that tells whether a reader would keep the line."""
    phrasing, directive, wording, words = candidate.phrasing, candidate.directive, task.task, keys(task.task)
    return {
        MODEL: scale(engine, _IS_CLEAR.name).evidence((yield from _IS_CLEAR.margin(wording))),
        "always": 1,
        "is_task": _log_odds(task.confidence),
        "promise": bool(task.owner and directive and directive.is_speakers),
        "request": bool(directive and directive.is_listeners),
        "list_line": is_a_list_line(task, candidate),
        "points": bool(phrasing.words.pointer.search(wording) or phrasing.words.demonstrative.search(wording)),
        "persons": not phrasing.words.persons.isdisjoint(words),
        "telling_words": math.log1p(len(telling_words(wording.partition(" ")[2], phrasing))),
        "long_sentence": math.log(len(candidate.text.split())),
    }


def _log_odds(chance: float) -> float:
    return math.log(chance / (1 - chance))
