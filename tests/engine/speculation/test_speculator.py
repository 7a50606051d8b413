import random

import pytest

from llmkit.core.engine.speculation.speculator import Guess, Speculator, copied


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [([1, 2, 3, 9, 2, 4, 1, 2], [3, 9, 2]), ([5, 6, 7], []), ([5], []), ([256, 0, 1], [])],
)
def test_the_longest_earlier_match_is_copied(tokens, expected):
    assert [guess.token for guess in copied(tokens, 3)] == expected


@pytest.mark.parametrize(("right", "tokens", "expected"), [(True, 1, 7), (False, 1, 0), (True, 400, 0)])
def test_guesses_are_sent_only_where_they_pay(right, tokens, expected):
    speculator = Speculator(lambda count: 0.7 + 0.3 * count)
    for _ in range(200):
        speculator.record_guess("kind", right)
    assert speculator.lengths([[Guess(0, "kind")] * 7], tokens, room=7) == [expected]


def test_a_step_size_that_measures_slow_is_given_up():
    speculator = Speculator(lambda count: 0.4 + 0.6 * count)
    draft = [[Guess(0, "rule")]]
    assert speculator.lengths(draft, 1, room=1) == [1]
    for _ in range(10):
        speculator.cost.record(1, 0.01)
        speculator.cost.record(2, 0.03)
    assert speculator.lengths(draft, 1, room=1) == [0]


def test_step_times_from_before_a_repack_are_forgotten():
    slope = 0.6
    speculator = Speculator(lambda count: 1 - slope + slope * count)
    for _ in range(10):
        speculator.cost.record(1, 0.01)
        speculator.cost.record(2, 0.03)
    slope = 0.3
    speculator.cost.record(1, 0.02)
    assert (speculator.cost(2), speculator.cost.in_steps(0.02)) == pytest.approx((1.3, 1))


def simulated_time(is_right, true_cost, length=400):
    """A reply's time as a share of what it takes without guesses."""
    speculator = Speculator(lambda count: 0.5 + 0.5 * count)
    seconds = written = 0
    while written < length:
        (sent,) = speculator.lengths([[Guess(0, "rule")] * 15], 1, room=15)
        right = 0
        while right < min(sent + 1, 15):
            speculator.record_guess("rule", held := is_right(sent))
            if not held:
                break
            right += 1
        right = min(right, sent)
        speculator.cost.record(1 + sent, true_cost(1 + sent))
        speculator.settle(1, sent, right)
        seconds, written = seconds + true_cost(1 + sent), written + 1 + right
    return seconds / written


COSTS = {
    "as expected": lambda count: 0.5 + 0.5 * count,
    "in fours": lambda count: 0.4 + 1.3 * (count // 4) + 0.65 * (count % 4) - 0.05 * (count == 1),
    "no gain from a batch": float,
}


@pytest.mark.parametrize("costs", COSTS)
@pytest.mark.parametrize("share", [0, 0.2, 0.4, 0.5, 0.6, 0.8, 1])
def test_guessing_never_loses_three_percent(share, costs):
    chance = random.Random(0)
    assert simulated_time(lambda sent: chance.random() < share, COSTS[costs]) < 1.03


def test_nor_does_a_text_whose_guesses_hold_only_when_they_are_not_sent():
    assert simulated_time(lambda sent: not sent, COSTS["as expected"]) < 1.03


def test_good_guesses_gain():
    assert simulated_time(lambda sent: True, COSTS["in fours"]) < 0.45
