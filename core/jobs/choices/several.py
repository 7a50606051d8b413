"""One instruction, answered by any number of its choices."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from llmkit.core.engine.engine import Engine
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.choices.job import Choose
from llmkit.core.jobs.choices.question import Question
from llmkit.core.jobs.filter import Filter
from llmkit.core.jobs.job import Job, Steps, gather
from llmkit.core.jobs.judging.judge import Judge
from llmkit.core.learning.calibration import sigmoid


@dataclass(frozen=True)
class Selection:
    labels: tuple[str, ...]
    """Those that apply, in the order of the choices."""
    probabilities: Mapping[str, float]
    """Each choice has its own, so they do not add up to 1."""


class ChooseSeveral(Job[Selection]):
    uses_embedding_model = True

    def __init__(
        self,
        instruction: str,
        choices: Sequence[str] | Mapping[str, str] | None = None,
        *,
        system: str | None = None,
        examples: Iterable[tuple[str, str | Sequence[str]]] = (),
        min_probability: float = 0.5,
    ) -> None:
        """Each example is a text and its labels, as a list or with commas between them. With no `choices`, those labels
        are the choices."""
        listed = [(text, _split(labels) if isinstance(labels, str) else labels) for text, labels in examples]
        # `Choose` checks the arguments, and spells each example's labels as the choices do.
        pairs = [(text, label) for text, labels in listed for label in labels]
        checked = Choose(instruction, choices, examples=pairs, min_probability=min_probability)
        self.instruction, self.choices, self.min_probability = instruction, checked.choices, min_probability
        self.examples: dict[str, list[str]] = {text.strip(): [] for text, _ in listed}
        for text, label in checked.examples:
            self.examples[text].append(label)
        self._question: Question = checked.question
        self._system = system

    def arguments(self) -> dict[str, object]:
        own = {"instruction": self.instruction, "choices": self._question.meanings, "system": self._system}
        return {**own, "examples": self.examples, "min_probability": self.min_probability}

    def steps(self, engine: Engine, document: Document) -> Steps[Selection]:
        if not (text := document.text.strip()):
            return Selection((), dict.fromkeys(self.choices, 0.0))
        if self.examples:
            verdicts = yield from gather(each.steps(engine, document) for each in self._taught)
            chances = [verdict.probability for verdict in verdicts]
        else:
            meanings, lead = self._question.meanings, self.instruction
            judge = Judge.of(engine, meanings, lead=lead, several=bool(lead), system=self._system)
            chances = sigmoid((yield from judge.odds(text)).scores).tolist()
        by_label = dict(zip(self._question.labels, chances, strict=True))
        probabilities = {choice: by_label[choice] for choice in self.choices}
        return Selection(tuple(each for each in self.choices if by_label[each] >= self.min_probability), probabilities)

    @cached_property
    def _taught(self) -> list[Filter]:
        return [
            Filter(
                f"{self.instruction} {meaning}",
                examples=[(text, label in labels) for text, labels in self.examples.items()],
            )
            for label, meaning in zip(self._question.labels, self._question.meanings, strict=True)
        ]


def _split(labels: str) -> list[str]:
    """A cell has commas or semicolons between its labels, or is a JSON list. `none` stands for no label."""
    parts = (part.strip(' "') for part in re.split("[,;]", labels.strip().strip("[]")))
    return [part for part in parts if part and part.lower() != "none"]
