"""Finding action items. The model judges each sentence; the quote, the owner and the date are the text's own."""

from dataclasses import dataclass, field, replace
from datetime import date

from llmkit.core.engine.engine import Engine
from llmkit.core.inputs.document import Document
from llmkit.core.inputs.passage import Span
from llmkit.core.jobs.cleanup.rules import tidied
from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import Job, Steps, gather
from llmkit.core.jobs.tasks import dates, evidence
from llmkit.core.jobs.tasks.candidates import Candidate, candidates
from llmkit.core.jobs.tasks.feedback import Feedback, folded
from llmkit.core.jobs.tasks.phrasing import Phrasing, default_language
from llmkit.core.language.language import Language
from llmkit.core.language.spelling import capitalised
from llmkit.core.request import Completion, Score
from llmkit.core.sampling import Sampling

_SHORT_WORDS = 14
_WORDING_TOKENS = 40


@dataclass(frozen=True)
class Task:
    task: str
    quote: str
    """The part of the input that the task rests on, verbatim, less any cue times and tags that cut it."""
    owner: str | None = None
    due: str | None = None
    """The text's own words for when."""
    due_date: date | None = None
    spans: tuple[Span, ...] = field(default=(), compare=False)
    """Where the quote's words stand in the input, in characters."""


class ExtractTasks(Job[tuple[Task, ...]]):
    def __init__(self, *, feedback: str = "", today: date | None = None) -> None:
        """Dates are counted from a mail's own date, or else from `today`."""
        self._feedback = Feedback.parse(feedback)
        self._today = today

    def steps(self, engine: Engine, document: Document) -> Steps[tuple[Task, ...]]:
        language = default_language(document.prose)
        found = list(candidates(document.passages, language))
        is_meeting = evidence.is_meeting(found)
        tasks = yield from gather(self._task(document, candidate, language, is_meeting) for candidate in found)
        standing: list[tuple[int, Task]] = []
        for position, (candidate, task) in enumerate(zip(found, tasks, strict=True)):
            if task:
                standing.append((position, task))
                continue
            phrasing = Phrasing.of(candidate.text, language)
            if phrasing.calls_off(candidate.text):
                _call_off(standing, candidate.text, position, phrasing)
        return _merged([task for _, task in standing])

    def _task(
        self, document: Document, candidate: Candidate, default: Language, is_meeting: bool
    ) -> Steps[Task | None]:
        text = tidied(candidate.text, default, candidate.literals)
        phrasing = Phrasing.of(text, default)
        if not text or not (yield from self._is_task(candidate, text, phrasing, is_meeting)):
            return None
        wording = self._feedback.result_for(text) or (yield from self._wording(text, candidate, phrasing))
        if not wording or self._feedback.avoids(wording):
            return None
        passage, start, end = candidate.passage, candidate.start, candidate.end
        owner = phrasing.owner(text, passage.speaker)
        if not owner and candidate.marked and passage.kind == "item":
            owner = candidate.labelled_speaker
        task = Task(wording, document.quote(passage, start, end), owner, spans=tuple(passage.spans(start, end)))
        if passage.due:
            return replace(task, due=passage.due.isoformat(), due_date=passage.due)
        if due := dates.find_due(candidate.text, phrasing.language):
            return replace(
                task, due=due.text, due_date=dates.due_date(due, passage.date or self._today or date.today())
            )
        return task

    def _is_task(self, candidate: Candidate, text: str, phrasing: Phrasing, is_meeting: bool) -> Steps[bool]:
        if candidate.marked == "done" or self._feedback.avoids(text):
            return False
        if candidate.marked == "open" or self._feedback.follows(text):
            return True
        if not (question := evidence.question(text, phrasing, in_meeting=is_meeting)):
            return False
        prompt, yes, no = FewShot.load(question.prompt), question.yes, question.no
        labelled = [(example, yes) for example, _ in self._feedback.follow] + [(e, no) for e in self._feedback.avoid]
        prompt = prompt.guided("".join(prompt.example(*pair) for pair in labelled) + self._feedback.advice)
        sentence = capitalised(text)
        if sentence[-1].isalnum():
            sentence += "."
        scores: list[list[Score]] = yield [prompt.score(sentence, [f" {yes}", f" {no}"])]
        return scores[0][0].logprob - scores[0][1].logprob + question.prior > 0

    def _wording(self, text: str, candidate: Candidate, phrasing: Phrasing) -> Steps[str]:
        """The text's own imperative if it is short. The model's wording stands only if it adds nothing."""
        own = phrasing.imperative(text)
        if not own and candidate.marked:
            own = phrasing.as_item(text)
        if own and len(own.split()) <= _SHORT_WORDS and not self._feedback.remarks:
            return own
        prompt = FewShot.load("task_wording")
        examples = "".join(prompt.example(example, result) for example, result in self._feedback.follow if result)
        sampling = Sampling(max_tokens=_WORDING_TOKENS, stop=["\n"])
        replies: list[Completion] = yield [
            prompt.guided(examples + self._feedback.advice).request(text, sampling=sampling)
        ]
        written = phrasing.as_item(replies[0].text)
        is_whole = replies[0].finish_reason in ("stop", "eos")
        if is_whole and _rests_on(written, own or text, text, phrasing):
            return written
        return own or phrasing.as_item(text)


def _rests_on(written: str, action: str, text: str, phrasing: Phrasing) -> bool:
    """Its verb may be new. Every other word must come from the text, and a leading "don't" must stay."""
    if phrasing.forbids(written) != phrasing.forbids(action):
        return False
    known, after_verb = phrasing.content(text), written.partition(" ")[2]
    return bool(phrasing.content(written) & known) and phrasing.content(after_verb) <= known


def _call_off(standing: list[tuple[int, Task]], text: str, position: int, phrasing: Phrasing) -> None:
    """Remove the task that `text` names, or, if it names nothing, the one just before it."""
    subject = phrasing.content(phrasing.without_calling_off(text))
    for index in reversed(range(len(standing))):
        at, task = standing[index]
        is_named = bool(subject) and 2 * len(subject & phrasing.content(task.task)) >= len(subject)
        if is_named or (not subject and at >= position - 1):
            del standing[index]
            return


def _merged(tasks: list[Task]) -> tuple[Task, ...]:
    """The same task for two people, or for two days, is two tasks."""
    groups: dict[str, list[int]] = {}
    merged: list[Task] = []
    for task in tasks:
        for index in groups.setdefault(folded(task.task), []):
            first = merged[index]
            pairs = ((first.owner, task.owner), (first.due, task.due))
            if all(not old or not new or folded(old) == folded(new) for old, new in pairs):
                dated = first if first.due else task
                merged[index] = replace(first, owner=first.owner or task.owner, due=dated.due, due_date=dated.due_date)
                break
        else:
            groups[folded(task.task)].append(len(merged))
            merged.append(task)
    return tuple(merged)
