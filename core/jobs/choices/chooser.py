"""How the evidence of the two models and of the examples is put together for one text."""

from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest

import numpy as np

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.choices.classifier import Lesson, is_unsure, learn
from llmkit.core.jobs.choices.likelihood import Asker
from llmkit.core.jobs.choices.question import FEW_CHOICES, Prompting, Question
from llmkit.core.jobs.choices.similarity import Similarity
from llmkit.core.jobs.choices.verdicts import JudgedChoices
from llmkit.core.jobs.few_shot import cutter
from llmkit.core.jobs.job import Steps, gather
from llmkit.core.jobs.judging.evidence import Evidence, joined
from llmkit.core.learning.calibration import log_softmax
from llmkit.core.request import EmbedRequest, Vector

_PIECE_TOKENS = 1024
_SHOWN_EXAMPLES = 16
# Both models' scores overstate how sure they are.
_TEMPERATURE = 1.5


class Chooser:
    """What one engine has prepared for one question. The language model is loaded only if a text needs it."""

    def __init__(
        self, engine: Engine, question: Question, examples: Sequence[tuple[str, str]], *, chunk: bool, is_foreign: bool
    ) -> None:
        """`is_foreign` says that the examples, or the texts that it will be given, are not in English."""
        self._engine, self._question, self._chunk = engine, question, chunk
        self._shown: Sequence[tuple[str, str]] = ()
        self._similarity: Similarity | None = None
        self.lesson: Lesson | None = None
        # Examples teach even the English model much about another language, so it serves if the other cannot be had.
        self._multilingual = is_foreign and bool(not examples or engine.optional_embedding_model(multilingual=True))
        can_embed = examples or question.has_meaningful_labels
        if not can_embed or not engine.optional_embedding_model(multilingual=self._multilingual):
            self._shown = _taking_turns(examples)[:_SHOWN_EXAMPLES]
        elif examples:
            self.lesson = learn(engine, question, examples, lambda: self._asker, multilingual=self._multilingual)
        elif (similarity := Similarity(engine, question, multilingual=self._multilingual)).tells_choices_apart:
            self._similarity = similarity

    def logits(self, text: str) -> Steps[Evidence]:
        if self.lesson:
            (vector,) = yield [EmbedRequest(text, self._multilingual)]
            known = self.lesson.logits(vector)
            if self.lesson.mix is None or not is_unsure(known):
                return Evidence(known)
            asked = yield from self._ask(text, known)
            return asked._replace(scores=self.lesson.mix @ [known, asked.scores])
        known = np.zeros(len(self._question.labels))
        if self._question.is_yes_or_no and not self._shown:
            return (yield from self._ask(text, known))
        if self._similarity:
            (vector,) = yield [EmbedRequest(text, self._multilingual)]
            known = self._similarity.evidence(vector)
            # Among many topics, the language model would hardly ever overturn one that the text is plainly near.
            if len(known) > FEW_CHOICES and not is_unsure(known):
                return Evidence(known / _TEMPERATURE)
        asked = yield from self._ask(text, known)
        return asked._replace(scores=(known + asked.scores) / _TEMPERATURE)

    @cached_property
    def _asker(self) -> Asker | JudgedChoices:
        if self._question.suits_the_judge and not self._shown:
            return JudgedChoices(self._engine, self._question)
        return Asker(self._engine, self._question, Prompting.of(self._question, self._shown))

    def _ask(self, text: str, known: Vector) -> Steps[Evidence]:
        """With `chunk`, the pieces' probabilities are averaged by their length. The judge cuts a text by itself."""
        if not self._chunk or isinstance(self._asker, JudgedChoices):
            return (yield from self._asker.evidence(text, known))
        longest = max(len(answer.encode()) for answer in self._question.answers)
        cut = cutter(self._engine, self._asker.prompting.request("", []), most=_PIECE_TOKENS, reply=longest)
        pieces = list(filter(str.strip, cut(text)))
        parts = yield from gather(self._asker.evidence(piece, known) for piece in pieces)
        mean = np.average([np.exp(part.scores) for part in parts], axis=0, weights=list(map(len, pieces)))
        return joined(log_softmax(np.log(mean + np.finfo(float).tiny)), parts)


def _taking_turns(examples: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """One example of each label, then a second of each, and so on."""
    by_label: dict[str, list[tuple[str, str]]] = {}
    for example in examples:
        by_label.setdefault(example[1], []).append(example)
    return [example for turn in zip_longest(*by_label.values()) for example in turn if example]
