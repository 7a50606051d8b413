"""Whether someone could act on a meeting's task a week later, without the transcript."""

import math

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.jobs.tasks.question import Question, scale
from llmkit.core.jobs.tasks.task import Task
from llmkit.core.jobs.tasks.weighing import CLARITY, MODEL, probability, weighed
from llmkit.core.jobs.tasks.wording import own_wording, stands_alone
from llmkit.core.language.spelling import keys

DOUBT = 0.45
"""The factor for a task that must not be among the likely ones."""
_IS_CLEAR = Question("clear_or_not")
_LONGEST_WORDS = 24
_MOST_COMMAS = 2
_LEAST_STEM_LETTERS = 3
_MOST_VAGUE_SHARE = 0.25
_WORDING_WEIGHT = 2  # The fit is never sure, and as it stands would push even the best wordings off the list.
_ROUGH = 0.8  # The log-odds that rough wording costs at the least.
# On 27 calls, a quarter of the tasks that are nobody's were worth keeping, and two thirds of the others.
_NOBODYS = 0.7
# On 36 calls, about a third of the tasks whose verb the model chose were worth keeping, and 70% of the others.
_MODELS_VERB = 0.65


def spoken_confidence(engine: Engine, task: Task, candidate: Candidate, strictness: float) -> Steps[float]:
    """The task's confidence, lowered as far as its wording would leave a reader guessing.

    `strictness` is from 0 to 1. It is low in lively talk, where most real assignments are roughly worded too. Wording
    makes a task unsure and no less than that, so that `--all` still lists it.
    """
    phrasing, least = candidate.phrasing, task.confidence * DOUBT
    if phrasing.is_borrowed:
        return task.confidence
    is_on_the_spot = any(phrasing.words.on_the_spot.search(each) for each in (task.task, own_wording(candidate) or ""))
    if is_on_the_spot or is_done_already(task.task, candidate) or not phrasing.subject(task.task.partition(" ")[2]):
        return least
    if not is_a_list_line(task, candidate):
        odds = task.confidence / (1 - task.confidence) * math.exp(-_ROUGH)
        return strictness * least + (1 - strictness) * max(odds / (1 + odds), least)
    if not strictness:
        return task.confidence
    if is_pieced_together(task, candidate):
        return task.confidence * (1 - strictness * (1 - DOUBT))
    clear = probability(_WORDING_WEIGHT * weighed(CLARITY, (yield from clarity_signs(engine, task, phrasing))))
    if is_nobodys(task, candidate):
        clear *= _NOBODYS
    if not has_speakers_verb(task.task, candidate):
        clear *= _MODELS_VERB
    return task.confidence * (1 - strictness * (1 - max(clear, DOUBT)))


def is_pieced_together(task: Task, candidate: Candidate) -> bool:
    """Whether the model did more than say what "it" stands for, or shorten what an owner has taken on.

    It then often takes the wrong thing from the talk around. On the 68 calls from which this rule was drawn, a quarter
    of such tasks were worth keeping, and nearly three quarters of the others.
    """
    phrasing, own, wording = candidate.phrasing, own_wording(candidate) or "", " ".join(keys(task.task))
    if wording in " ".join(keys(own)):
        return False
    if phrasing.subject(task.task.partition(" ")[2]) <= phrasing.content(candidate.tidy):
        return not task.owner
    pointer = phrasing.words.pointer.search(own)
    return not (pointer and wording.startswith(" ".join(keys(own[: pointer.start()]))))


def is_nobodys(task: Task, candidate: Candidate) -> bool:
    """Whether no one takes it on, is asked to or sets a day, as with most of what "we should" do."""
    is_request = candidate.directive is not None and candidate.directive.is_listeners
    return not (task.owner or task.due or is_request)


def has_speakers_verb(wording: str, candidate: Candidate) -> bool:
    """Whether its verb stands in what the sentence asks for, and not in a reason, a report or nowhere."""
    verb, asked = wording.partition(" ")[0].lower(), keys(own_wording(candidate) or "")
    return any(word == verb or (word.startswith(verb) and len(verb) >= _LEAST_STEM_LETTERS) for word in asked)


def is_done_already(wording: str, candidate: Candidate) -> bool:
    """Whether the model made "Answer the agent" of "I answered the agent"."""
    verb = wording.partition(" ")[0].lower()
    reports = candidate.phrasing.words.reported.matches(candidate.tidy)
    return not candidate.directive and any(report["verb"].lower().startswith(verb) for report in reports)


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


def clarity_signs(engine: Engine, task: Task, phrasing: Phrasing) -> Steps[dict[str, float]]:
    """The model's opinion of the wording, and its flaws."""
    words = keys(task.task)
    return {
        MODEL: scale(engine, _IS_CLEAR.name).evidence((yield from _IS_CLEAR.margin(task.task))),
        "always": 1,
        "demonstrative": bool(phrasing.words.demonstrative.search(task.task)),
        "no_work": not phrasing.is_work(task.task),
        "vague": sum(word in phrasing.words.vague for word in words[1:]) > _MOST_VAGUE_SHARE * len(words),
        "no_detail": not (task.due or phrasing.details(task.task)),
    }
