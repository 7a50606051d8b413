import pytest

from llmkit.core.engine.speculation.step_costs import StepCosts


def costs_after(steps):
    costs = StepCosts(lambda tokens: 0.5 + 0.5 * tokens)
    for tokens, seconds in steps:
        costs.record(tokens, seconds)
    return costs


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], 1.5),
        ([(1, 0.01), (2, 0.03)] * 10, 3),
        ([(1, 0.01)] * 10 + [(2, 5.0)], 1.5),
        ([(2, 0.03)] * 10 + [(1, 0.01)] * 100, 1.5),
    ],
    ids=["the estimate at first", "then the measured times", "but not one slow step", "nor old ones"],
)
def test_what_two_tokens_cost_against_one(steps, expected):
    costs = costs_after(steps)
    assert costs.cost(2) / costs.cost(1) == pytest.approx(expected)
