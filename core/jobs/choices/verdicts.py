"""The language model's evidence where there are few choices: the judge is asked about each.

A small model that must name one label tends to name its favourite. It does far better at yes or no for each label.
The text is computed once and each label adds its own few tokens, so this serves up to twelve without descriptions.
"""

import numpy as np

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.choices.question import Question
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.judging.evidence import Evidence
from llmkit.core.jobs.judging.judge import Judge
from llmkit.core.learning.calibration import log_softmax
from llmkit.core.request import Vector

_WEIGHT = 1.75  # This puts it on the scale of the evidence for a named label.


class JudgedChoices:
    def __init__(self, engine: Engine, question: Question) -> None:
        self._is_yes_or_no = question.is_yes_or_no
        if question.is_yes_or_no:
            self._judge = Judge.of(engine, [question.instruction], system=question.system)
        else:
            self._judge = Judge.of(engine, question.answers, lead=question.instruction, system=question.system)

    def evidence(self, text: str, known: Vector) -> Steps[Evidence]:
        if self._is_yes_or_no:
            judged = yield from self._judge.odds(text)
            scores = np.array([0.0, judged.scores[0]])  # The labels are sorted, so no and false come first.
        else:
            judged = yield from self._judge.ranking(text)
            scores = _WEIGHT * judged.scores
        return judged._replace(scores=log_softmax(scores))
