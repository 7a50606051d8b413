import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmkit import Sampling
from llmkit.core.engine.penalties import Penalties

TOKENS = st.integers(0, 39)


def test_each_penalty_follows_its_formula():
    sampling = Sampling(presence_penalty=1, frequency_penalty=0.5, repeat_penalty=2, logit_bias={4: 3})
    penalties = Penalties(sampling, prompt=[0, 1], suppressed=[5])
    for token in (2, 2, 3):
        penalties.accept(token)
    logits = np.array([4, -4, 10, 1, 1, 1, 1], np.float32)
    penalties.apply(logits)
    assert logits.tolist() == [2, -8, (10 - 1 - 2 * 0.5) / 2, (1 - 1 - 0.5) * 2, 4, -np.inf, 1]


@given(st.lists(TOKENS), st.lists(TOKENS), st.sets(TOKENS, max_size=3), st.sets(TOKENS, min_size=1))
def test_a_shortlist_gets_what_the_whole_row_gets(prompt, reply, suppressed, listed):
    penalties = Penalties(Sampling(presence_penalty=1, frequency_penalty=0.5, repeat_penalty=2), prompt, suppressed)
    for token in reply:
        penalties.accept(token)
    before = np.random.default_rng(0).normal(size=40).astype(np.float32)
    tokens = np.array(sorted(listed), np.int32)
    whole, shortlist = before.copy(), before[tokens]
    penalties.apply(whole)
    penalties.apply(shortlist, tokens)
    assert shortlist.tolist() == whole[tokens].tolist()
    assert penalties.only_lower and (whole <= before).all()
    assert (whole != before).sum() <= penalties.changed_tokens


@pytest.mark.parametrize(
    "values", [{"presence_penalty": -1}, {"frequency_penalty": -1}, {"repeat_penalty": 0.5}, {"logit_bias": {3: 1}}]
)
def test_what_can_raise_a_token_from_outside_a_shortlist_says_so(values):
    assert not Penalties(Sampling(**values), [], []).only_lower
