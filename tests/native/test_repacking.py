import pytest

from llmkit.core.native.backend import Work
from llmkit.core.native.repacking import Repacking
from llmkit.core.plan.params import Params

SHORT_INPUT = Work(read_tokens=20, written_tokens=16, sequences=1)
LONG_REPLY = Work(read_tokens=40, written_tokens=192, sequences=1)
LONG_PROMPT = Work(read_tokens=3000, written_tokens=96, sequences=1)
SERVING = Work(read_tokens=400, written_tokens=16 * 32, sequences=16)
BATCH = Work(read_tokens=1200, written_tokens=48 * 32, sequences=48)
Q4_0, K_QUANT_ON_AVX2, K_QUANT_ON_AVX512 = None, 24, 7


def repacking(max_step, *, repack=True):
    return Repacking(Params(512, 512, 0, 512, 256, 2, 2, 48, True, "f16", "f16", repack, max_repacked_step=max_step))


@pytest.mark.parametrize(
    ("work", "repaid"),
    [
        (SHORT_INPUT, []),
        (LONG_REPLY, [Q4_0, K_QUANT_ON_AVX2, K_QUANT_ON_AVX512]),
        (SERVING, [Q4_0, K_QUANT_ON_AVX2]),
        (LONG_PROMPT, [Q4_0]),
        (BATCH, [Q4_0]),
    ],
)
def test_weights_are_repacked_for_work_that_repays_it(work, repaid):
    for kind in (Q4_0, K_QUANT_ON_AVX2, K_QUANT_ON_AVX512):
        assert repacking(kind).is_wanted(work, is_repacked=False) == (kind in repaid)
        assert not repacking(kind, repack=False).is_wanted(work, is_repacked=False)


def test_a_reply_that_goes_on_repays_it_even_after_a_long_batch():
    policy = repacking(K_QUANT_ON_AVX512)
    for step_tokens in [256] * 1000 + [1] * 320:
        assert not policy.is_wanted(Work(), is_repacked=False)
        policy.record(step_tokens)
    assert policy.is_wanted(Work(), is_repacked=False)


def test_a_batch_undoes_it_but_a_chats_next_turn_does_not():
    policy = repacking(K_QUANT_ON_AVX512)
    assert policy.is_wanted(Work(read_tokens=200, written_tokens=16, sequences=1), is_repacked=True)
    assert not policy.is_wanted(BATCH, is_repacked=True)
    assert repacking(Q4_0).is_wanted(BATCH, is_repacked=True)
