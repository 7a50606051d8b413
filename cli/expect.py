"""`--expect`: how the answers compare with a column of known ones."""

from collections import Counter
from collections.abc import Iterable

import llmkit
from llmkit.cli import output

_SHOWN_CONFUSIONS = 5


class Comparison:
    def __init__(self, choices: Iterable[str], example_texts: Iterable[str]) -> None:
        self._choices = {_loosely(choice): choice for choice in choices}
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


def _loosely(label: str) -> str:
    return " ".join(label.split()).casefold()
