import pytest

from llmkit.core.native.backend import Work
from llmkit.core.native.repacking import Repacking
from llmkit.core.plan.params import Params

SHORT_INPUT = Work(read_tokens=20, written_tokens=16, sequences=1)
LONG_REPLY = Work(read_tokens=40, written_tokens=192, sequences=1)
LONG_PROMPT = Work(read_tokens=3000, written_tokens=96, sequences=1)
BATCH = Work(read_tokens=1200, written_tokens=48 * 32, sequences=48)


def repacking(*, helps_batches, repack=True):
    return Repacking(
        Params(512, 512, 0, 512, 256, 2, 2, 48, True, "f16", "f16", repack, repack_helps_batches=helps_batches)
    )


@pytest.mark.parametrize(
    ("work", "q4_0", "k_quant_on_x86"),
    [(SHORT_INPUT, False, False), (LONG_REPLY, True, True), (LONG_PROMPT, True, False), (BATCH, True, False)],
)
def test_weights_are_repacked_for_work_that_repays_it(work, q4_0, k_quant_on_x86):
    assert repacking(helps_batches=True).is_wanted(work, is_repacked=False) == q4_0
    assert repacking(helps_batches=False).is_wanted(work, is_repacked=False) == k_quant_on_x86
    assert not repacking(helps_batches=True, repack=False).is_wanted(work, is_repacked=False)


def test_a_reply_that_goes_on_repays_it_even_after_a_long_batch():
    policy = repacking(helps_batches=False)
    for step_tokens in [256] * 1000 + [1] * 320:
        assert not policy.is_wanted(Work(), is_repacked=False)
        policy.record(step_tokens)
    assert policy.is_wanted(Work(), is_repacked=False)


def test_a_batch_undoes_it_but_a_chats_next_turn_does_not():
    policy = repacking(helps_batches=False)
    assert policy.is_wanted(Work(read_tokens=200, written_tokens=16, sequences=1), is_repacked=True)
    assert not policy.is_wanted(BATCH, is_repacked=True)
    assert repacking(helps_batches=True).is_wanted(BATCH, is_repacked=True)
