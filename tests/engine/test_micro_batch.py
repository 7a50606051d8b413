from hypothesis import given
from hypothesis import strategies as st

from llmkit.core.engine.micro_batch import hybrid_shares


@given(st.lists(st.integers(1, 600), min_size=1, max_size=64), st.sampled_from([128, 1024]), st.booleans())
def test_a_step_has_two_micro_batches_at_most_and_stalls_no_reply(wanted, step_tokens, oldest_first):
    shares = hybrid_shares(wanted, step_tokens, 256, oldest_first=oldest_first)
    assert 0 < sum(shares) <= step_tokens
    assert all(0 <= share <= count for share, count in zip(shares, wanted, strict=True))
    assert len(set(shares) - {0}) <= (2 if 1 in wanted else 1)
    assert 1 not in wanted or all(shares)


def test_similar_prompts_are_read_together():
    assert hybrid_shares([20, 22, 21, 3], 1024, 256) == [20, 20, 20, 0]


def test_a_few_forced_tokens_ride_with_many_replies():
    assert hybrid_shares([1] * 30 + [4], 1024, 256) == [1] * 31
    assert hybrid_shares([1, 4], 1024, 256) == [1, 4]
