"""Whether each input meets a condition."""

from collections.abc import Iterable
from dataclasses import dataclass

from llmkit.core.engine.engine import Engine
from llmkit.core.errors import UsageError
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.choices.job import Choose
from llmkit.core.jobs.job import Job, Steps

_ANSWERS = {"yes": "yes", "true": "yes", "y": "yes", "1": "yes", "no": "no", "false": "no", "n": "no", "0": "no"}


@dataclass(frozen=True)
class Verdict:
    match: bool
    probability: float
    """That the condition holds."""
    cross_validated_accuracy: float | None = None
    """The share of the examples that it gets right when each is left out in turn."""


class Filter(Job[Verdict]):
    uses_embedding_model = True

    def __init__(
        self, condition: str, *, examples: Iterable[tuple[str, str | bool]] = (), min_probability: float = 0.5
    ) -> None:
        """Each example is a text, and yes or no. A blank input meets no condition."""
        labelled = [(text, yes_or_no(label)) for text, label in examples]
        if not condition.strip():
            raise UsageError("the condition is empty; give one such as 'asks for money back'")
        if not 0 <= min_probability <= 1:
            raise UsageError(f"the least probability is {min_probability}; give a number from 0 to 1")
        self.condition, self.min_probability = condition, min_probability
        self._choose = Choose(condition, ["yes", "no"], examples=labelled)
        self.examples = self._choose.examples

    def arguments(self) -> dict[str, object]:
        return {"condition": self.condition, "examples": self.examples, "min_probability": self.min_probability}

    def steps(self, engine: Engine, document: Document) -> Steps[Verdict]:
        if not document.text.strip():
            return Verdict(match=False, probability=0.0)
        choice = yield from self._choose.steps(engine, document)
        probability = choice.probabilities["yes"]
        return Verdict(probability >= self.min_probability, probability, choice.cross_validated_accuracy)


def yes_or_no(label: str | bool) -> str:
    if not (answer := _ANSWERS.get(str(label).strip().lower())):
        raise UsageError(f"an example has the label '{label}'; label each yes or no")
    return answer
