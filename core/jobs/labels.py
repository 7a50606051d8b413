"""How likely each of a set of labels is as a whole, rather than by whichever token the model would write first."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from llmkit.core.native.tokenizer import Tokenizer
from llmkit.core.request import Score

_LEAST = 1e-30


class Labels:
    def __init__(
        self, tokenizer: Tokenizer, labels: Iterable[str], spellings: Callable[[str], Iterable[str]], lead: str = ""
    ) -> None:
        """`lead` is text that comes before each label, and does not count towards its probability."""
        self._lead = tuple(tokenizer.encode(lead, continuing=True))
        self._owners: dict[tuple[int, ...], str] = {}
        spelled = [(rank, label, text) for label in labels for rank, text in enumerate(spellings(label))]
        for _, label, text in sorted(spelled, key=lambda entry: entry[0]):  # A label's own spelling is never another's.
            self._owners.setdefault(tuple(tokenizer.encode(text, continuing=True)), label)
        self._labels = [label for rank, label, _ in spelled if not rank]

    @property
    def continuations(self) -> list[tuple[int, ...]]:
        return [self._lead + tokens for tokens in self._owners]

    @property
    def openings(self) -> list[tuple[int, ...]]:
        """Each spelling's first token only: one row of logits bounds every label's probability."""
        return [self._lead + tokens[:1] for tokens in self._owners]

    def probabilities(self, scores: Sequence[Score], *, whole: bool = True) -> dict[str, float]:
        """From the scores of `continuations`, or if not `whole` of `openings`."""
        begun = {
            t: math.exp(sum(s.token_logprobs[len(self._lead) :])) for t, s in zip(self._owners, scores, strict=True)
        }
        alone = dict(begun)
        for tokens in begun if whole else ():  # Text that begins "web design" is not the label "web".
            if shorter := next((tokens[:n] for n in range(len(tokens) - 1, 0, -1) if tokens[:n] in begun), None):
                alone[shorter] -= begun[tokens]
        totals = dict.fromkeys(self._labels, _LEAST)
        for tokens, label in self._owners.items():
            totals[label] += max(0.0, alone[tokens])
        return totals


def normalised(weights: Mapping[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {label: weight / total for label, weight in weights.items()}
