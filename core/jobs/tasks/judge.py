"""How likely a sentence is to hold a task: its signs, what it resembles and the model's answer, weighed together."""

from collections.abc import Sequence

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.tasks import resemblance
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.feedback import Feedback
from llmkit.core.jobs.tasks.question import Question, as_sentence, scale
from llmkit.core.jobs.tasks.signs import Signs
from llmkit.core.jobs.tasks.weighing import MINUTES, MODEL, probability, weighed, weights

QUESTIONS = {"writing": "task_or_not", MINUTES: "task_or_not", "meeting": "assignment_or_not"}
PHRASES, MEANING = "phrases", "meaning"
"""The names of the weights of the two scores for resemblance."""
WITH_MEANING = "meeting_with_meaning"
"""The weights for a meeting where the embedding model is at hand."""
# The log-odds of a task where no sign can be read, since the language has no words for them.
_WITHOUT_SIGNS = {"writing": -0.3, MINUTES: -1.5, "meeting": -1.5}
_MOST_CONFIDENCE = 0.99  # Only what the text marks is certain.
_SHARE_DISTANCE = 5  # In sentences, of which the listeners' "yeah" and "okay" are several.


def is_ruled_out(candidate: Candidate) -> bool:
    """Whether it is a greeting, a signature or a set phrase, asks for nothing, or calls something off."""
    text, phrasing = candidate.tidy, candidate.phrasing
    if not text or phrasing.is_pleasantry(text) or phrasing.calls_off(text) or phrasing.asks_nothing(text):
        return True
    if candidate.passage.kind == "fragment":
        return not candidate.directive
    return bool(phrasing.words.greeting.fullmatch(text))


class Judge:
    def __init__(self, engine: Engine, feedback: Feedback, *, kind: str, least_confidence: float) -> None:
        """`kind` is that of the document, and one of the keys of `QUESTIONS`."""
        self._engine, self._feedback, self._least = engine, feedback, least_confidence
        self._kind = kind
        self._questions = {name: _guided(name, feedback) for name in set(QUESTIONS.values())}

    def confidence(self, candidate: Candidate, signs: Signs) -> Steps[float]:
        if candidate.marked == "done" or self._feedback.avoids(candidate.tidy):
            return 0
        if candidate.marked == "open" or self._feedback.follows(candidate.tidy):
            return 1
        if is_ruled_out(candidate):
            return 0
        # Without signs the model decides alone, and it reads the question for writing better in other languages.
        has_signs = bool(candidate.phrasing.language.task_signs)
        table = self._kind if has_signs else "writing"
        question = self._questions[QUESTIONS[table]]
        if table == "meeting":
            signs = signs | {PHRASES: resemblance.phrase_score(candidate.tidy, candidate.phrasing)}
            if resemblance.can_score_meaning(self._engine):
                signs[MEANING] = yield from resemblance.meaning_score(candidate.tidy)
                table = WITH_MEANING
        log_odds = weighed(table, signs) if has_signs else _WITHOUT_SIGNS[self._kind]
        answers, of_model = scale(self._engine, question.name), weights()[table][MODEL]
        # The model is spared only a sentence that its surest yes could not get listed, so a better one is asked more.
        if probability(log_odds + of_model * answers.most_evidence) < self._least:
            return 0
        margin = yield from question.margin(as_sentence(candidate.tidy))
        return min(probability(log_odds + of_model * answers.evidence(margin)), _MOST_CONFIDENCE)


def _guided(name: str, feedback: Feedback) -> Question:
    prompt, (yes, no) = FewShot.load(name), Question(name).answers
    examples = [(text, yes) for text, _ in feedback.follow] + [(text, no) for text in feedback.avoid]
    return Question(name, "".join(prompt.example(*pair) for pair in examples) + feedback.advice)


def with_shares(found: Sequence[Candidate], confidences: Sequence[float]) -> list[float]:
    """A share has no verb to be judged by, so it is as likely a task as the one that its speaker has just given out."""
    result = list(confidences)
    for index, candidate in enumerate(found):
        if candidate.directive and candidate.directive.is_share and not candidate.marked:
            nearby = range(max(0, index - _SHARE_DISTANCE), index)
            given = [result[other] for other in nearby if found[other].passage.speaker == candidate.passage.speaker]
            result[index] = min(max([result[index], *given]), _MOST_CONFIDENCE)
    return result
