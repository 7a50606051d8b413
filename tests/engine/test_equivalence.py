"""However a request is scheduled, it gets the same logits: on a real model, and on tiny hybrid and windowed ones."""

import numpy as np
import pytest

from llmkit import Engine, EngineOptions, Request, Sampling
from llmkit.core.engine.generation import Generation
from llmkit.core.engine.speculation import speculator
from llmkit.core.engine.speculation.draft import DraftToken
from llmkit.core.machine.build import gpu_backends
from llmkit.core.native.context import Context
from llmkit.core.plan.params import Params
from llmkit.core.plan.planner import Planner

SYSTEM = "You are a careful assistant. Answer in full sentences, and give a reason for each thing that you say."
QUESTIONS = ["Why is the sea salty?", "Name three rivers.", "How does a kettle work, step by step?", "What is rust?"]
# A share of the logits' own range; a wrong or missing token moves them by far more. A GPU adds up in half precision.
TOLERANCE = 0.03 if gpu_backends() else 0.01
ON_CPU = EngineOptions(gpu_layers=0)  # A graphics card has its planned context and all of its slots from the start.


@pytest.fixture(params=[pytest.param("real", marks=pytest.mark.slow), "llama", "gemma3", "qwen35"])
def model(request, tiny_models):
    return request.getfixturevalue("small_model") if request.param == "real" else tiny_models[request.param]


def forced_token(tokens):
    return 65 + sum(tokens) % 26


@pytest.fixture
def logits(monkeypatch):
    """Each generated position's logits, by the tokens before it. The tokens are forced, so a near tie cannot part
    two runs."""
    rows = {}

    def choose(self, row, constraint):
        rows[tuple(self.tokens)] = row.copy()
        return forced_token(self.tokens)

    monkeypatch.setattr(Generation, "_choose", choose)
    return rows


def request(question, length=8):
    return Request(question, system=SYSTEM, sampling=Sampling(max_tokens=length))


def alone(model, requests, logits, options=None):
    for item in requests:
        with Engine(model, options, cache=False) as engine:
            assert engine.wait(engine.submit(item)).cached_tokens == 0
    expected = dict(logits)
    logits.clear()
    return expected


def assert_same(actual, expected):
    assert actual.keys() == expected.keys()
    for tokens, row in expected.items():
        assert np.abs(actual[tokens] - row).max() < TOLERANCE * np.ptp(row)


def test_batched_equals_alone(model, logits):
    requests = list(map(request, QUESTIONS))
    expected = alone(model, requests, logits)
    with Engine(model, EngineOptions(batch=32), cache=False) as engine:
        tickets = [engine.submit(item) for item in requests]
        engine.run_all()
    assert_same(logits, expected)
    assert all(ticket.result().cached_tokens > 20 for ticket in tickets[1:])


def test_cached_equals_cold(model, logits):
    requests = list(map(request, QUESTIONS))
    expected = alone(model, requests, logits)
    with Engine(model, cache=False) as engine:
        cached = [engine.wait(engine.submit(item)).cached_tokens for item in [*requests, requests[0]]]
    assert_same(logits, expected)
    assert cached[0] == 0
    assert min(cached[1:]) > 20


def test_preempted_equals_uninterrupted(model, logits):
    requests = [Request(f"{n} green bottles", raw=True, sampling=Sampling(max_tokens=100)) for n in range(3)]
    expected = alone(model, requests, logits)
    states = set()
    with Engine(model, EngineOptions(ctx=256), speculate=False) as engine:
        tickets = [engine.submit(item) for item in requests]
        while engine.step():
            states.update(ticket.state for ticket in tickets)
    assert "preempted" in states
    assert_same(logits, expected)


@pytest.mark.parametrize("name", ["llama", "gemma3"])
def test_preempted_while_speculating_equals_uninterrupted(tiny_models, name, logits, monkeypatch):
    """Every reply sends one right and one wrong draft token in each step, so none can finish before the pool fills."""

    def draft(self, most):
        return [DraftToken(forced_token(self.tokens), "constraint"), DraftToken(33, "constraint")][:most]

    requests = [Request(f"{n} green bottles", raw=True, sampling=Sampling(max_tokens=150)) for n in range(3)]
    expected = alone(tiny_models[name], requests, logits)
    monkeypatch.setattr(Generation, "draft", draft)
    monkeypatch.setattr(speculator, "draft_lengths", lambda drafts, *_: [len(draft) for draft in drafts])
    records = []
    with Engine(tiny_models[name], EngineOptions(ctx=256), on_diagnostic=records.append) as engine:
        for item in requests:
            engine.submit(item)
        engine.run_all()
    events = [record.event for record in records]
    assert "preempted" in events
    assert events.count("step") < 200  # The pool holds only one whole reply, so it takes far more without drafts.
    assert_same(logits, expected)


def test_a_growing_context_equals_one_that_began_large(tiny_models, logits):
    for model in tiny_models.values():
        item = request("word " * 60, 300)
        with Engine(model, ON_CPU, cache=False) as engine:
            engine.generate("x" * 1500, sampling=Sampling(max_tokens=1))
            logits.clear()
            engine.wait(engine.submit(item))
        expected = dict(logits)
        assert_same(alone(model, [item], logits, ON_CPU), expected)


@pytest.mark.parametrize("name", ["llama", "qwen35"])
def test_a_reply_keeps_its_context_when_a_long_input_outgrows_the_plan(tiny_models, name, logits):
    model, item = tiny_models[name], request(QUESTIONS[0], 12)
    expected = alone(model, [item], logits)
    with Engine(model, EngineOptions(mode="speed"), cache=False) as engine:
        ticket = engine.submit(item)
        while len(logits) < 3:
            engine.step()
        long = Request([65] * (engine.params.ctx_size + 10), sampling=Sampling(max_tokens=1))
        engine.wait_all([engine.submit(long), ticket])
    assert_same({tokens: logits[tokens] for tokens in expected}, expected)


def test_a_hybrid_model_keeps_its_states_when_it_gets_more_slots(tiny_models, logits, monkeypatch):
    requests = [request(f"{number} {QUESTIONS[number % 4]}") for number in range(12)]
    expected = alone(tiny_models["qwen35"], requests, logits)
    monkeypatch.setattr(Planner, "_first_parallel", lambda self: 2)
    records = []
    with Engine(tiny_models["qwen35"], ON_CPU, cache=False, on_diagnostic=records.append) as engine:
        engine.submit(requests[0])
        while len(logits) < 2:
            engine.step()
        engine.wait_all([engine.submit(item) for item in requests[1:]])
    assert_same(logits, expected)
    assert max(record.details["sequences"] for record in records if record.event == "step") == 12


def test_on_a_graphics_card_the_context_is_allocated_once(tiny_models, monkeypatch):
    sizes, allocate = [], Context._allocate
    monkeypatch.setattr(Context, "_allocate", lambda self, *size: (sizes.append(size), allocate(self, *size)))
    monkeypatch.setattr(Params, "has_vram", True)
    monkeypatch.setattr(Planner, "_first_parallel", lambda self: 2)
    with Engine(tiny_models["qwen35"], cache=False) as engine:
        engine.wait(engine.submit(request("Hi")))
        engine.wait_all([engine.submit(request(f"{number} {'word ' * 10}")) for number in range(20)])
        assert sizes == [(engine.params.ctx_size, engine.params.slots)]


def test_a_prefix_that_has_left_the_window_is_not_reused_wrongly(tiny_models, logits):
    text = "".join(f"{number} " for number in range(60))
    short = Request(text[:90] + "!", raw=True, sampling=Sampling(max_tokens=4))
    expected = alone(tiny_models["gemma3"], [short], logits)
    with Engine(tiny_models["gemma3"], EngineOptions(ctx=256)) as engine:
        engine.generate(text, raw=True, sampling=Sampling(max_tokens=60))
        engine.generate("y" * 100, raw=True, sampling=Sampling(max_tokens=1))
        logits.clear()
        engine.wait(engine.submit(short))
    assert_same(logits, expected)


def test_scores_equal_the_logits_of_generation(model, logits):
    with Engine(model, cache=False) as engine:
        tokens = engine.wait(engine.submit(request(QUESTIONS[0], 5))).tokens
    rows = [row.astype(float) for row in logits.values()]
    expected = [row[token] - np.log(np.exp(row).sum()) for row, token in zip(rows, tokens, strict=True)]
    with Engine(model, cache=False) as engine:
        scores = engine.score(QUESTIONS[0], [[*tokens[:2], 40, 41], tokens, tokens[:3], []], system=SYSTEM)
    assert scores[1].token_logprobs == pytest.approx(expected, abs=0.1)
    assert scores[0].token_logprobs[:2] == scores[2].token_logprobs[:2] == scores[1].token_logprobs[:2]
    assert scores[3].logprob == 0


def test_streamed_equals_collected(small_model):
    sampling = Sampling(max_tokens=24, temperature=0.9, seed=5)
    with Engine(small_model) as engine:
        pieces = list(engine.stream("Tell a story.", sampling=sampling))
    with Engine(small_model) as engine:
        assert "".join(pieces) == engine.generate("Tell a story.", sampling=sampling).text
    assert len(pieces) > 10


def test_restored_equals_computed(model, logits):
    item = Request("Why?", system=SYSTEM * 3, sampling=Sampling(max_tokens=4))
    expected = alone(model, [item], logits)
    counts = []
    for _ in range(2):
        logits.clear()
        with Engine(model) as engine:
            counts.append(engine.wait(engine.submit(item)).cached_tokens)
    assert counts[0] == 0 and counts[1] > 60
    assert_same(logits, expected)


@pytest.mark.parametrize("name", ["llama", "gemma3"])
def test_speculated_equals_plain(tiny_models, name, estimated_step_costs):
    """With one seed the very same tokens are drawn, so the distribution cannot have changed."""

    def run(**options):
        steps = []
        with Engine(tiny_models[name], on_diagnostic=steps.append, **options) as engine:
            grammar = 'root ::= ("the cat sat on the " ("mat" | "hat" | "log") ". "){8}'
            text = engine.generate("Go", grammar=grammar, sampling=Sampling(temperature=0.7, seed=1)).text
        return text, sum(record.event == "step" for record in steps)

    plain, plain_steps = run(speculate=False)
    fast, fast_steps = run()
    assert fast == plain
    assert fast_steps < plain_steps
