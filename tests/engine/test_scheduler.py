import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.fake_backend import Counting, FakeBackend, finish, scheduler_with

PREFIX = list(range(100, 140))


@given(
    requests=st.lists(
        st.tuples(st.integers(0, 40), st.lists(st.integers(0, 2), min_size=1, max_size=20), st.integers(1, 30)),
        max_size=12,
    ),
    rewinds=st.booleans(),
    parallel=st.integers(1, 6),
    ctx=st.sampled_from([96, 128, 512]),
    announced=st.booleans(),
    speculate=st.booleans(),
)
def test_every_request_finishes_on_its_own_tokens(requests, rewinds, parallel, ctx, announced, speculate):
    sequences = [
        Counting(PREFIX[:shared] + tail, length, context_size=ctx, shared=shared * announced)
        for shared, tail, length in requests
    ]
    backend = FakeBackend(rewinds=rewinds)
    finish(scheduler_with(sequences, backend, parallel=parallel, ctx=ctx, speculate=speculate and rewinds))
    assert [(s.state, s.left, s.error) for s in sequences] == [("done", 0, None)] * len(requests)


@pytest.mark.parametrize("rewinds", [True, False])
@pytest.mark.parametrize("announced", [0, len(PREFIX)])
def test_a_shared_prefix_is_computed_once(rewinds, announced):
    backend = FakeBackend(rewinds=rewinds)
    sequences = [Counting([*PREFIX, number, 7], 3, shared=announced) for number in range(10)]
    finish(scheduler_with(sequences, backend))
    assert backend.computed == len(PREFIX) + 10 * 4
    assert [sequence.cached_tokens for sequence in sequences] == [0] + [len(PREFIX)] * 9


def test_a_long_prompt_never_stalls_a_reply():
    reply = Counting([1], 50)
    scheduler = scheduler_with([reply, Counting(range(300), 1)], FakeBackend())
    for step in range(1, 10):
        scheduler.step()
        assert reply.left == 50 - step


def test_a_hybrid_models_prompts_end_in_about_their_order():
    """The first has a length that groups with no other, and results are printed in order."""
    sequences = [Counting([number] * (5 if number == 0 else 32), 1) for number in range(40)]
    scheduler = scheduler_with(sequences, FakeBackend(rewinds=False, batch_tokens=128), parallel=16)
    while sequences[0].state != "done":
        scheduler.step()
    assert sum(sequence.state == "done" for sequence in sequences) <= 3


def test_the_youngest_is_preempted_and_resumes_before_a_new_request():
    old, young, new = (Counting([number], 70, context_size=96) for number in range(3))
    seen = []
    scheduler = scheduler_with([old, young, new], FakeBackend(), parallel=2, ctx=96)
    finish(scheduler, lambda: seen.append((old.state, young.state, new.state)))
    assert ("running", "preempted", "waiting") in seen
    assert all(states[0] != "preempted" and states[1:] != ("preempted", "running") for states in seen)


def test_a_sequence_that_is_preempted_while_speculating_ends_with_the_same_tokens(estimated_step_costs):
    def run(speculate):
        sequences = [Counting([number], 70, context_size=96) for number in (1, 2, 3)]
        backend, states = FakeBackend(), set()
        scheduler = scheduler_with(sequences, backend, ctx=96, speculate=speculate)
        finish(scheduler, lambda: states.update(sequence.state for sequence in sequences))
        assert "preempted" in states
        return [sequence.tokens for sequence in sequences], backend.batches

    plain_tokens, plain_batches = run(speculate=False)
    tokens, batches = run(speculate=True)
    assert tokens == plain_tokens
    assert len(batches) < len(plain_batches)
    assert any(-1 in chunk.tokens for batch in batches for chunk in batch)


def test_cancelling_frees_the_slot():
    first, second = Counting([1], 100), Counting([2], 2)
    scheduler = scheduler_with([first, second], FakeBackend(), parallel=1)
    scheduler.step()
    first.cancelled = True
    scheduler.drop_cancelled()
    finish(scheduler)
    assert (first.state, first.left, second.left) == ("done", 99, 0)


def test_an_aborted_step_is_computed_again():
    sequences = [Counting([*PREFIX, number], 5) for number in range(3)]
    scheduler = scheduler_with(sequences, FakeBackend())
    scheduler.step()
    scheduler.step(abort=lambda: True)
    finish(scheduler)
    assert [sequence.left for sequence in sequences] == [0, 0, 0]


def test_in_a_large_batch_even_a_shared_first_word_is_computed_once():
    backend = FakeBackend(batch_tokens=512)
    sequences = [Counting([number % 2, *range(number, number + 40)], 1) for number in range(2, 8)]
    finish(scheduler_with(sequences, backend, parallel=6))
    assert backend.computed == 6 * 40 + 2
