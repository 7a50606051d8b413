"""A question with its choices, and the prompt that puts it to the language model."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from llmkit import prompts
from llmkit.core.jobs.judging.condition import reminder
from llmkit.core.language.spelling import capitalised
from llmkit.core.request import ScoreRequest

FEW_CHOICES = 12
_SELF_EXAMPLES = 4
_LONGEST_LIST, _LONGEST_EXAMPLE = 4000, 300  # In characters.
_WORD_BREAK = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z]{2})")


@cache
def words() -> Mapping[str, Any]:
    return tomllib.loads(prompts.load("choosing.toml"))


@dataclass(frozen=True)
class Question:
    instruction: str
    labels: tuple[str, ...]
    """Sorted, so that the order in which they were given changes nothing."""
    descriptions: tuple[str, ...]
    system: str | None

    @classmethod
    def of(
        cls, instruction: str, labels: Iterable[str], descriptions: Mapping[str, str], system: str | None
    ) -> "Question":
        ordered = tuple(
            sorted(labels, key=lambda label: (len(label) if label.isdigit() else 0, label.casefold(), label))
        )
        return cls(instruction.strip(), ordered, tuple(descriptions.get(label, "") for label in ordered), system)

    @cached_property
    def answers(self) -> list[str]:
        """The labels as the models see them, which is `card arrival` for `card_arrival`."""
        spaced = [_WORD_BREAK.sub(" ", label).strip() or label for label in self.labels]
        return spaced if len(set(spaced)) == len(spaced) else list(self.labels)

    @cached_property
    def meanings(self) -> list[str]:
        pairs = zip(self.answers, self.descriptions, strict=True)
        return [f"{answer}: {description}" if description else answer for answer, description in pairs]

    @property
    def has_descriptions(self) -> bool:
        return all(self.descriptions)

    @property
    def is_yes_or_no(self) -> bool:
        is_pair = [label.casefold() for label in self.labels] in (["no", "yes"], ["false", "true"])
        return is_pair and bool(self.instruction) and not any(self.descriptions)

    @property
    def suits_the_judge(self) -> bool:
        """Each choice is computed for each text, so they must be few, and say what they mean without a description."""
        is_short = len(self.labels) <= FEW_CHOICES and not any(self.descriptions)
        return self.is_yes_or_no or (is_short and self.has_meaningful_labels)

    @cached_property
    def has_meaningful_labels(self) -> bool:
        """False for `yes,no`, and for numbers and letters, which mean only what the instruction says."""
        if any(label.casefold() in words()["bare_labels"] for label in self.labels):
            return False
        is_code = [len(re.findall("[A-Za-z]", label)) < 2 and label.isascii() for label in self.labels]
        return self.has_descriptions or 2 * sum(is_code) <= len(is_code)


@dataclass(frozen=True)
class Prompting:
    """The prompt around a text. All but its last few words come before the text, and are computed once."""

    task: str
    before: str
    after: str
    system: str | None

    @classmethod
    def of(cls, question: Question, examples: Sequence[tuple[str, str]]) -> "Prompting":
        instruction, choices = question.instruction or words()["default_question"], _listed(question)
        # So many choices are nearly always topics, for which the best examples are a few choices' own words.
        if len(question.labels) > FEW_CHOICES:
            task = f"{instruction}\nLabel each text with one of:{choices}" if choices else instruction
            after, step = "\nLabel:", len(question.answers) // _SELF_EXAMPLES
            shown = question.answers[step // 2 :: step][:_SELF_EXAMPLES] if question.has_meaningful_labels else []
            before = "".join(f"Text: {capitalised(answer)}?{after} {answer}\n\n" for answer in shown)
        else:
            task, after = words()["task"], f"\n{reminder(instruction)}\nAnswer:"
            before = "".join(
                f"Question: {asked}\nChoices: {listed}\nText: {text}\n{asked}\nAnswer: {answer}\n\n"
                for asked, listed, text, answer in words()["examples"]
            )
            before += f"Question: {instruction}\nChoices:{choices}\n"
        answer_of = dict(zip(question.labels, question.answers, strict=True))
        before += "".join(f"Text: {text[:_LONGEST_EXAMPLE]}{after} {answer_of[label]}\n\n" for text, label in examples)
        return cls(task, f"{before}Text:", after, question.system)

    def request(self, text: str, continuations: Sequence[Sequence[int]]) -> ScoreRequest:
        start = f" {text}{self.after}"
        return ScoreRequest(self.task, continuations, system=self.system, examples=self.before, reply_start=start)


def _listed(question: Question) -> str:
    """Without the descriptions if they are too long to show, and empty if even the choices are."""
    lists = [" " + ", ".join(question.answers)]
    if any(question.descriptions) or any("," in answer for answer in question.answers):
        lists.insert(0, "".join(f"\n- {meaning}" for meaning in question.meanings))
    return next((text for text in lists if len(text) <= _LONGEST_LIST), "")
