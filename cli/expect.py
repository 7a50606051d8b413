"""`--expect`: how the answers compare with a column of known ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

import llmkit
from llmkit.cli import output
from llmkit.cli.batch import Batch
from llmkit.cli.results import Outcome

T = TypeVar("T", "llmkit.Choice", "llmkit.Verdict")
_SHOWN_CONFUSIONS = 5


class Comparison:
    def __init__(
        self, choices: Iterable[str], example_texts: Iterable[str], synonyms: Mapping[str, Iterable[str]] | None = None
    ) -> None:
        self._choices = {_loosely(choice): choice for choice in choices}
        self._choices |= {word: choice for choice, words in (synonyms or {}).items() for word in words}
        self._example_texts = {text.strip() for text in example_texts}
        self._answers: Counter[tuple[str, str | None]] = Counter()
        self._examples = 0

    def add(self, record: "llmkit.Record", answer: str | None) -> None:
        expected = record.answer if isinstance(record.answer, str) else output.as_json(record.answer)
        if record.answer is None or not expected.strip():
            return
        if str(record.text).strip() in self._example_texts:  # Counting them would flatter the result.
            self._examples += 1
        else:
            self._answers[self._choices.get(_loosely(expected), expected.strip()), answer] += 1

    def report(self, *, is_resumed: bool) -> None:
        """It was asked for, so `--quiet` does not leave it out."""
        if is_resumed:
            output.complain("the records that an earlier run wrote are not counted")
        if self._examples:
            output.complain(f"{self._examples} records are among the examples, and are not counted")
        if not (total := self._answers.total()):
            output.complain("no record of this run has a known answer to compare with")
            return
        right = sum(count for (expected, answer), count in self._answers.items() if expected == answer)
        given = sum(count for (_, answer), count in self._answers.items() if answer is not None)
        line = f"accuracy {right / total:.3f}, {right} of {total}"
        if 0 < given < total:
            line += f"; {total - given} have no answer, and of the others {right / given:.3f} are right"
        output.complain(line)
        wrong = [(pair, count) for pair, count in self._answers.most_common() if pair[1] not in (pair[0], None)]
        for (expected, answer), count in wrong[:_SHOWN_CONFUSIONS]:
            output.complain(f"{count} of '{expected}' answered as '{answer}'")
        if unknown := sorted({expected for expected, _ in self._answers} - set(self._choices.values())):
            output.complain(f"some known answers, such as '{unknown[0]}', are not among the choices")


def watching(
    batch: Batch, comparison: Comparison | None, example_count: int, answer: Callable[[T], str | None]
) -> Callable[[Iterator[Outcome[T]]], Iterator[Outcome[T]]]:
    """Passes outcomes on, and reports how right they are by the examples and by the known answers."""
    is_resumed = bool(batch.output_file and batch.output_file.is_file() and batch.output_file.stat().st_size)

    def watched(outcomes: Iterator[Outcome[T]]) -> Iterator[Outcome[T]]:
        has_told = False
        for record, outcome in outcomes:
            if not isinstance(outcome, llmkit.LlmkitError):
                if outcome.cross_validated_accuracy is not None and not has_told:
                    has_told, accuracy = True, outcome.cross_validated_accuracy
                    output.notice(f"learnt from {example_count} examples; cross-validated accuracy {accuracy:.2f}")
                if comparison:
                    comparison.add(record, answer(outcome))
            yield record, outcome
        if comparison:
            comparison.report(is_resumed=is_resumed)

    return watched


def _loosely(label: str) -> str:
    return " ".join(label.split()).casefold()
