import pytest

from llmkit.core.engine.speculation import Guess, Speculator, copied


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
        speculator.record_step(1, 0.01)
        speculator.record_step(2, 0.03)
    assert speculator.lengths(draft, 1, room=1) == [0]
