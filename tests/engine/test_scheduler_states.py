"""The scheduler under any order of events. Each request ends, with the tokens that it gives alone or a typed error."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from llmkit import DoesNotFitError, LlmkitError
from support.fake_backend import Counting, FakeBackend, finish, scheduler_with

PREFIX = list(range(100, 140))
CONTEXT = 96  # Two requests at their longest do not fit, so the pool evicts and preempts.


class FailingBackend(FakeBackend):
    """A failed allocation loses every slot, as it does in llama.cpp."""

    def __init__(self, **options):
        super().__init__(**options)
        self.failures = {}

    def _fail(self, call):
        if error := self.failures.pop(call, None):
            self._slots, self.capacity = {}, 0
            raise error

    def prepare(self, cells, slots, work):
        self._fail("prepare")
        super().prepare(cells, slots, work)

    def copy(self, source, target, length):
        self._fail("copy")
        super().copy(source, target, length)

    def decode(self, chunks, abort):
        self._fail("decode")
        return super().decode(chunks, abort)


def alone(prompt, length):
    tokens = list(prompt)
    for _ in range(length):
        tokens.append(sum(tokens) % 97)
    return tokens


class Events(RuleBasedStateMachine):
    @initialize(rewinds=st.booleans(), parallel=st.integers(1, 5), speculate=st.booleans())
    def start(self, rewinds, parallel, speculate):
        self.backend = FailingBackend(rewinds=rewinds)
        self.scheduler = scheduler_with(
            [], self.backend, parallel=parallel, ctx=CONTEXT, speculate=speculate and rewinds
        )
        self.expected, self.injected, self.sessions = {}, [], [None, object(), object()]

    @rule(
        shared=st.sampled_from([0, 10, 40]),
        tail=st.lists(st.integers(0, 2), min_size=1, max_size=15),
        lengths=st.lists(st.integers(1, 40), min_size=1, max_size=4),
        session=st.integers(0, 2),
    )
    def submit(self, shared, tail, lengths, session):
        for number, length in enumerate(lengths):
            prompt = [*PREFIX[:shared], *tail, number]
            sequence = Counting(prompt, length, context_size=CONTEXT, shared=shared)
            sequence.place, sequence.session = len(self.expected), self.sessions[session]
            self.expected[sequence] = alone(prompt, length)
            self.scheduler.add(sequence)

    @rule(count=st.integers(1, 30))
    def step(self, count):
        for _ in range(count):
            self.scheduler.step()

    @rule()
    def interrupt(self):
        self.scheduler.step(abort=lambda: True)

    @precondition(lambda self: self.scheduler.busy)
    @rule(data=st.data())
    def cancel(self, data):
        unfinished = [sequence for sequence in self.expected if sequence.state != "done"]
        unfinished[data.draw(st.integers(0, len(unfinished) - 1))].cancelled = True
        self.scheduler.drop_cancelled()

    @rule(call=st.sampled_from(["prepare", "copy", "decode"]), kind=st.sampled_from([DoesNotFitError, MemoryError]))
    def fail_allocation(self, call, kind):
        self.injected.append(kind("no memory"))
        self.backend.failures[call] = self.injected[-1]

    @rule()
    def close(self):
        for sequence in self.expected:
            sequence.cancelled |= sequence.state != "done"
        self.scheduler.drop_cancelled()
        assert not self.scheduler.busy

    def teardown(self):
        if not hasattr(self, "scheduler"):
            return
        finish(self.scheduler)
        for sequence, tokens in self.expected.items():
            assert sequence.state == "done" and sequence.tokens == tokens[: len(sequence.tokens)]
            if error := sequence.error:  # Only for a failure that was injected, and not for a fault of the scheduler's.
                assert isinstance(error, LlmkitError) and (error.__cause__ or error) in self.injected
            else:
                assert sequence.cancelled or sequence.tokens == tokens


TestEvents = Events.TestCase
TestEvents.settings = settings(max_examples=200, stateful_step_count=20)
