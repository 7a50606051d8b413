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
        self._labels = [label for rank, label, _ in spelled if rank == 0]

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
            tokens: math.exp(sum(score.token_logprobs[len(self._lead) :]))
            for tokens, score in zip(self._owners, scores, strict=True)
        }
        alone = _without_longer_labels(begun) if whole else begun
        totals = dict.fromkeys(self._labels, _LEAST)
        for tokens, label in self._owners.items():
            totals[label] += max(0.0, alone[tokens])
        return totals


def _without_longer_labels(begun: Mapping[tuple[int, ...], float]) -> dict[tuple[int, ...], float]:
    """Text that begins "web design" also begins "web", but must not count for the label "web"."""
    alone = dict(begun)
    for tokens, probability in begun.items():
        for length in range(len(tokens) - 1, 0, -1):
            if tokens[:length] in begun:
                alone[tokens[:length]] -= probability
                break
    return alone


def normalised(weights: Mapping[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {label: weight / total for label, weight in weights.items()}
