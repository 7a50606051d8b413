"""One instruction, answered by one of a set of choices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from llmkit import prompts
from llmkit.core.engine.engine import Engine
from llmkit.core.errors import UsageError
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.choices.chooser import Chooser
from llmkit.core.jobs.choices.question import Question
from llmkit.core.jobs.instruction import Run
from llmkit.core.jobs.job import Job, Steps, gather
from llmkit.core.jobs.judging.evidence import Evidence, joined
from llmkit.core.jobs.labels import Labels, normalised
from llmkit.core.language import lexicon
from llmkit.core.language.spelling import capitalised
from llmkit.core.learning.calibration import log_softmax
from llmkit.core.learning.memory import digest
from llmkit.core.request import ScoreRequest
from llmkit.core.sampling import Sampling


@dataclass(frozen=True)
class Choice:
    text: str | None
    """None if the likeliest choice is under `min_probability`, or the input is blank and is skipped."""
    probability: float
    """Of the likeliest choice. Those of all the choices add up to 1."""
    probabilities: Mapping[str, float]
    prompt_tokens: int
    cached_tokens: int
    cross_validated_accuracy: float | None = None
    """The share of the examples that it gets right when each is left out in turn."""


class Choose(Job[Choice]):
    uses_embedding_model = True

    def __init__(
        self,
        instruction: str,
        choices: Sequence[str] | Mapping[str, str] | None = None,
        *,
        system: str | None = None,
        raw: bool = False,
        chunk: bool = False,
        examples: Iterable[tuple[str, str]] = (),
        min_probability: float = 0,
        skip_blank: bool = False,
    ) -> None:
        """A mapping gives each choice a description. Each example is a text and its label, and with no `choices` those
        labels are the choices.

        With `chunk`, each piece of an input is judged, and the probabilities are averaged by length. For a blank input
        the instruction is asked by itself, unless `skip_blank`.
        """
        examples = [(text.strip(), label.strip()) for text, label in examples]
        if choices is None:
            choices = list({_loosely(label): label for _, label in reversed(examples)}.values())[::-1]
        self.choices = list(dict.fromkeys(filter(None, map(str.strip, choices))))
        if isinstance(choices, str) or len(self.choices) < 2:
            raise UsageError("there is nothing to choose between; give two or more choices, as in --choices yes,no")
        if not 0 <= min_probability <= 1:
            raise UsageError(f"the least probability is {min_probability}; give a number from 0 to 1")
        described = {name.strip(): text for name, text in choices.items()} if isinstance(choices, Mapping) else {}
        self._descriptions = {name: text for name, text in described.items() if text}
        self.examples = _with_labels_as_chosen(examples, self.choices)
        if raw and self.examples:
            raise UsageError("--raw scores the choices after the bare text, with no examples; leave out one of them")
        self._min_probability, self._skip_blank = min_probability, skip_blank
        self.question = Question.of(instruction, self.choices, self._descriptions, system)
        self._system, self._raw = system, raw
        hint = self._hint(self.choices)
        room = Sampling(max_tokens=len(hint.encode()) + max(len(choice.encode()) for choice in self.choices))
        self._run = Run(instruction, chunk=chunk, system=system, raw=raw, sampling=room)

    def arguments(self) -> dict[str, object]:
        return {
            "instruction": self._run.instruction,
            "choices": self.choices,
            "descriptions": self._descriptions or None,
            "system": self._system,
            "raw": self._raw,
            "chunk": self._run.chunk,
            "examples": self.examples,
            "min_probability": self._min_probability,
        }

    def steps(self, engine: Engine, document: Document) -> Steps[Choice]:
        text, accuracy = document.text.strip(), None
        if not text and (self._skip_blank or self.examples):
            return Choice(None, 1 / len(self.choices), dict.fromkeys(self.choices, 1 / len(self.choices)), 0, 0)
        is_question_itself = not (self.question.instruction or self.question.has_meaningful_labels or self.examples)
        if self._raw or not text or is_question_itself:
            evidence = yield from self._as_reply(engine, document.text)
        else:
            chooser = self._chooser(engine, is_foreign=self._is_foreign or lexicon.is_foreign(text))
            evidence, accuracy = (yield from chooser.logits(text)), chooser.lesson.accuracy if chooser.lesson else None
        shares = dict(
            zip(self.question.labels, np.exp(log_softmax(evidence.scores.astype(float))).tolist(), strict=True)
        )
        best = max(shares, key=lambda label: shares[label])
        return Choice(
            best if shares[best] >= self._min_probability else None,
            shares[best],
            {choice: shares[choice] for choice in self.choices},
            evidence.prompt_tokens,
            evidence.cached_tokens,
            accuracy,
        )

    def _chooser(self, engine: Engine, *, is_foreign: bool) -> Chooser:
        return engine.once(
            f"{self._key} {is_foreign}",
            lambda: Chooser(engine, self.question, self.examples, chunk=self._run.chunk, is_foreign=is_foreign),
        )

    @cached_property
    def _is_foreign(self) -> bool:
        """A headline is too short to show its language, so that of the examples or the question stands for it."""
        return lexicon.are_foreign([text for text, _ in self.examples] or [self.question.instruction])

    @cached_property
    def _key(self) -> str:
        return digest(self.identity)

    def _hint(self, choices: Sequence[str]) -> str:
        return "" if self._raw else "\n\n" + prompts.load("choices.txt").format(choices=", ".join(choices))

    def _as_reply(self, engine: Engine, text: str) -> Steps[Evidence]:
        """For a prompt that is whole as it stands: how likely each choice is as the start of the reply."""
        pieces = self._run.pieces(engine, text) if self._run.chunk else [text]
        labels = Labels(engine.tokenizer, self.question.labels, self._spellings)
        parts = yield from gather(self._score_reply(piece, labels) for piece in pieces)
        sizes = [part.prompt_tokens for part in parts]
        mean = np.average([np.exp(part.scores) for part in parts], axis=0, weights=sizes)
        return joined(np.log(mean), parts)

    def _spellings(self, choice: str) -> list[str]:
        forms = [choice, capitalised(choice), choice.lower()]
        if self._raw:  # Raw text may or may not end in the space before the choice.
            return [f" {form}" for form in forms] + forms
        return forms

    def _score_reply(self, text: str, labels: Labels) -> Steps[Evidence]:
        prompt = self._run.prompt(text) + self._hint(self.question.labels)
        (scores,) = yield [ScoreRequest(prompt, labels.continuations, system=self._system, raw=self._raw)]
        shares = normalised(labels.probabilities(scores))
        return Evidence(np.log(list(shares.values())), scores[0].prompt_tokens, scores[0].cached_tokens)


def _with_labels_as_chosen(examples: list[tuple[str, str]], choices: list[str]) -> list[tuple[str, str]]:
    """An example that stands twice is taken once, since its copy would give it away when it is left out."""
    spelling = {_loosely(choice): choice for choice in choices} | {choice: choice for choice in choices}
    chosen = []
    for text, label in examples:
        if not (choice := spelling.get(label) or spelling.get(_loosely(label))):
            raise UsageError(f"an example has the label '{label}', which is not among the choices; add or correct it")
        chosen.append((text, choice))
    return list(dict.fromkeys(chosen))


def _loosely(label: str) -> str:
    return " ".join(label.split()).casefold()
