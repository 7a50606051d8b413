"""Which guessed tokens are worth adding to a step.

Every position is still sampled from the model's own logits, and a guess only counts if it equals that sample, so
speculation cannot change the distribution. Guesses are checked even when they are not sent, which is free; so a kind
of guess is used only once it has been seen to pay. And a step never stakes more time than guesses have won so far, with
a small allowance, so that even a text on which every estimate is wrong loses little.
"""

from array import array
from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from llmkit.core.engine.speculation.step_costs import StepCosts

MOST_GUESSES = 15
_MATCH_LENGTHS = (8, 4, 3, 2, 1)
_LEAST_GAIN = 1.02
_MEMORY = 0.98
_FIRST_CREDIT, _ALLOWANCE = 2.5, 0.005
_FIRST_IMPRESSIONS = {"rule": 0.85, "model": 0.7, "copy8": 0.8, "copy4": 0.6}


class Guess(NamedTuple):
    token: int
    kind: str
    """Guesses of one kind are right about equally often."""


def copied(tokens: Sequence[int], most: int) -> list[Guess]:
    """What followed the last time that the text ended as it does now."""
    data = array("i", tokens).tobytes()
    for length in _MATCH_LENGTHS:
        at = data.rfind(data[-4 * length :], 0, len(data) - 4)
        if at >= 0 and at % 4 == 0:
            following = tokens[at // 4 + length :][:most]
            lengths = (next(n for n in _MATCH_LENGTHS if n <= length + offset) for offset in range(most))
            return [Guess(token, f"copy{matched}") for token, matched in zip(following, lengths, strict=False)]
    return []


class Speculator:
    def __init__(self, expected_cost: Callable[[int], float]) -> None:
        """`expected_cost` is a step's time by its number of tokens, in any unit, until steps have been measured."""
        self.credit = _FIRST_CREDIT
        """The time that guesses may still lose, in steps of one token."""
        self.cost = StepCosts(expected_cost)
        self._counts: dict[str, tuple[float, float]] = {}

    def chance(self, kind: str) -> float:
        right, total = self._counts.get(kind, (0, 0))
        return (right + 3 * _FIRST_IMPRESSIONS.get(kind, 0.2)) / (total + 3) if kind else 0.0

    def record_guess(self, kind: str, was_right: bool) -> None:
        right, total = self._counts.get(kind, (0, 0))
        self._counts[kind] = right * _MEMORY + was_right, total * _MEMORY + 1

    def settle(self, tokens: int, sent: int, right: int) -> None:
        """Book a step that needed `tokens`, and carried `sent` guesses of which `right` held."""
        plain = self.cost(tokens)
        self.credit += plain * (1 + _ALLOWANCE + right / tokens) - self.cost(tokens + sent)

    def lengths(self, drafts: Sequence[Sequence[Guess]], tokens: int, room: int, guess_cost: float = 0) -> list[int]:
        """How much of each draft to add to a step of `tokens`, for the most tokens in a unit of time."""
        if tokens == 1 and (self.cost.unit_is_stale or not any(draft and draft[0].kind for draft in drafts)):
            return [0] * len(drafts)
        chances = [accumulate((self.chance(guess.kind) for guess in draft), mul) for draft in drafts]
        ranked = sorted(((chance, index) for index, run in enumerate(chances) for chance in run), reverse=True)[:room]
        gains = accumulate((chance for chance, _ in ranked), initial=float(tokens))
        costs = [self.cost(tokens + count) + count * guess_cost for count in range(len(ranked) + 1)]
        affordable = costs[0] + max(0.0, self.credit)
        rates = [gain / cost if cost <= affordable else 0.0 for gain, cost in zip(gains, costs, strict=True)]
        best = rates.index(max(rates)) if max(rates) > rates[0] * _LEAST_GAIN else 0
        chosen = [index for _, index in ranked[:best]]
        return [chosen.count(index) for index in range(len(drafts))]
