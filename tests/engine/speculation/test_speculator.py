import random

import pytest

from llmkit.core.engine.speculation.acceptance import AcceptanceRates
from llmkit.core.engine.speculation.draft import DraftToken
from llmkit.core.engine.speculation.speculator import draft_lengths
from llmkit.core.engine.speculation.step_costs import StepCosts
from support.fake_backend import Counting, FakeBackend, finish, scheduler_with

DRAFT = [DraftToken(0, "constraint")] * 15


def estimate(tokens):
    return 0.5 + 0.5 * tokens


def in_fours(tokens):
    fours, rest = divmod(tokens, 4)
    return 0.35 + 1.3 * fours + 0.65 * rest


def no_gain_from_a_batch(tokens):
    return tokens


@pytest.mark.parametrize(("right", "tokens", "expected"), [(True, 1, 7), (False, 1, 0), (True, 400, 0)])
def test_draft_tokens_are_sent_only_where_they_pay(right, tokens, expected):
    rates = AcceptanceRates()
    for _ in range(200):
        rates.record("constraint", right)
    assert draft_lengths([DRAFT], tokens, 7, rates, StepCosts(estimate)) == [expected]


@pytest.mark.parametrize(("length", "lost_steps", "expected"), [(2, 0, 2), (2, 2, 0), (15, 2, 14)])
def test_where_a_change_of_size_loses_time_only_a_long_draft_pays(length, lost_steps, expected):
    costs = StepCosts(lambda tokens: 1 + tokens / 20)
    (sent,) = draft_lengths([DRAFT[:length]], 1, 14, AcceptanceRates(), costs, lost_steps)
    assert sent == expected


def test_scarce_room_goes_to_the_likeliest_tokens():
    doubtful = [DraftToken(0, "lookup1")] * 15
    costs = StepCosts(lambda tokens: 1 + tokens / 100)
    assert draft_lengths([doubtful, DRAFT], 2, 4, AcceptanceRates(), costs) == [0, 4]


def test_a_step_that_reads_a_prompt_is_not_timed(monkeypatch):
    timed = []
    monkeypatch.setattr(StepCosts, "record", lambda self, tokens, seconds: timed.append(tokens))
    backend = FakeBackend()
    finish(scheduler_with([Counting(range(20), 30)], backend, speculate=True))
    assert timed
    assert timed == [len(chunk.tokens) for (chunk,) in backend.batches[1:]]


def simulated_time(share_right, true_cost, length=400):
    """A reply's time as a share of what it takes without speculation."""
    chance, rates, costs = random.Random(0), AcceptanceRates(), StepCosts(estimate)
    seconds = written = 0
    while written < length:
        (sent,) = draft_lengths([DRAFT], 1, 15, rates, costs)
        for _ in range(sent + 1):
            is_right = chance.random() < share_right
            rates.record("constraint", is_right)
            written += 1
            if not is_right:
                break
        costs.record(1 + sent, true_cost(1 + sent))
        seconds += true_cost(1 + sent)
    return seconds / written


@pytest.mark.parametrize("true_cost", [estimate, in_fours, no_gain_from_a_batch])
@pytest.mark.parametrize("share_right", [0, 0.2, 0.4, 0.5, 0.6, 0.8, 1])
def test_speculation_never_loses_three_percent(share_right, true_cost):
    assert simulated_time(share_right, true_cost) < 1.03


def test_good_drafts_gain():
    assert simulated_time(1, in_fours) < 0.5
