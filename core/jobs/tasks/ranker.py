"""How likely a sentence is to hold a task: the model's answer and the sentence's features, weighed together."""

import math
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from llmkit.core.engine.engine import Engine
from llmkit.core.inputs.passage import Passage
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.judging.question import Question, scale
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.features import Features
from llmkit.core.jobs.tasks.feedback import Feedback
from llmkit.core.jobs.tasks.task import DOUBT
from llmkit.core.request import EmbedRequest

WEIGHTS_FILE = Path(__file__).with_name("weights.toml")
QUESTIONS = {"writing": "task_or_not", "minutes": "task_or_not", "meeting": "assignment_or_not"}
# The log-odds of a task where no feature can be read, since the language has no words for them.
_WITHOUT_FEATURES = {"writing": -0.3, "minutes": -1.5, "meeting": -1.5}
_IS_WORTH_LISTING = Question("worth_listing")
# Most lines read as work, so their evidence must pass a bar, which is lower for a model that tells lines apart better.
# It falls further at a meeting's end, where work is shared out in few words.
_BAR, _CLOSING_BAR = 5.4, -2.0
_MOST_CONFIDENCE = 0.99  # Only what the text marks is certain.
_EMBEDDING_MODEL_FILE = "all-MiniLM-L6-v2"  # The weights of a sentence's meaning hold for its vectors only.


class Ranker:
    def __init__(
        self, engine: Engine, feedback: Feedback, small_print: Iterable[Passage], kind: str, least: float
    ) -> None:
        """`kind` is that of the document, and one of the keys of `QUESTIONS`. Below `least`, a confidence may be 0."""
        self._engine, self._feedback, self._kind, self._least = engine, feedback, kind, least
        self._small_print = set(map(id, small_print))
        shown = [text for text, _ in feedback.follow], feedback.avoid, feedback.advice
        self._questions = {table: Question(name).taught(*shown) for table, name in QUESTIONS.items()}

    def confidence(self, candidate: Candidate, features: Features) -> Steps[float]:
        if candidate.marked == "done" or self._feedback.avoids(candidate.tidy):
            return 0
        if candidate.marked == "open" or self._feedback.follows(candidate.tidy):
            return 1
        if is_ruled_out(candidate):
            return 0
        # Without features the model decides alone, and it reads the question for writing better in other languages.
        has_features = bool(candidate.phrasing.language.task_features)
        table = self._kind if has_features else "writing"
        question = self._questions[table]
        embedder = self._engine.optional_embedding_model() if table == "meeting" else None
        if embedder and embedder.path.name.startswith(_EMBEDDING_MODEL_FILE):
            (vector,) = yield [EmbedRequest(candidate.tidy)]
            features, table = features | {"meaning": float(vector @ weights()["meaning"])}, "meeting_with_meaning"
        own = weights()[table]
        log_odds = sum(own.get(name, 0) * value for name, value in features.items())
        log_odds = log_odds if has_features else _WITHOUT_FEATURES[self._kind]
        answers = scale(self._engine, question.name)
        # The model is spared only a sentence that its surest yes could not get listed, so a better one is asked more.
        if _probability(log_odds + own["model"] * answers.most_evidence) < self._least:
            return 0
        margin = yield from question.margin(candidate.sentence)
        doubt = DOUBT if id(candidate.passage) in self._small_print else 1
        return doubt * _probability(log_odds + own["model"] * answers.evidence(margin))

    def reconsidered(self, confidence: float, wordings: Sequence[str], features: Features) -> Steps[float]:
        """Much in a meeting sounds like a task until it is written down: "Give an update on testing"."""
        if confidence == 1:
            return 1
        margin = yield from _IS_WORTH_LISTING.margin(", ".join(wordings))
        answers, closing = scale(self._engine, _IS_WORTH_LISTING.name), features["closing_always"]
        bar = (1 - closing) * _BAR / max(answers.separation, 1) + closing * _CLOSING_BAR
        return _probability(math.log(confidence / (1 - confidence)) + answers.evidence(margin) - bar)


def is_ruled_out(candidate: Candidate) -> bool:
    """Whether it is a greeting, a signature or a set phrase."""
    text, phrasing = candidate.tidy, candidate.phrasing
    if not text or phrasing.is_pleasantry(text):
        return True
    if candidate.passage.kind == "fragment":
        return not candidate.directive
    return bool(phrasing.words.greeting.fullmatch(text))


@cache
def weights() -> Mapping[str, Any]:
    return tomllib.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))


def _probability(log_odds: float) -> float:
    return min(1 / (1 + math.exp(-log_odds)), _MOST_CONFIDENCE)
