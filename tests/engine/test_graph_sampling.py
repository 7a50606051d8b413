"""Top-k inside the graph changes no reply. It is meant for a graphics card, and llama.cpp runs it on a CPU too."""

import pytest

from llmkit import Engine, EngineOptions, Request, Sampling, ScoreRequest
from llmkit.core.engine.generation import Generation
from llmkit.core.native.graph_sampler import GraphSampler
from llmkit.core.plan.params import Params
from support import tiny

SAMPLINGS = [
    {},
    {"presence_penalty": 1.5},
    {"repeat_penalty": 1.3},
    {"temperature": 0.7, "top_k": 20, "top_p": 0.8, "presence_penalty": 1.5},
    {"temperature": 1.5, "top_k": 64, "min_p": 0.02},
]


@pytest.fixture(scope="module")
def wide_hybrid(tmp_path_factory):
    """Its vocabulary is larger than a shortlist."""
    return tiny.write_model(tmp_path_factory.mktemp("wide") / "wide.gguf", "qwen35", spare_tokens=3000)


@pytest.fixture(params=[pytest.param("small_model", marks=pytest.mark.slow), "wide_hybrid"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def shortlisted(monkeypatch):
    """The replies that took a shortlist, once for each."""
    replies, consume = [], Generation.consume_shortlist

    def counted(self, shortlist):
        replies.append(self)
        return consume(self, shortlist)

    monkeypatch.setattr(Generation, "consume_shortlist", counted)
    return replies


def replies(length, count=10):
    return [
        Request(
            f"{number} little ducks went swimming one day,",
            raw=True,
            sampling=Sampling(max_tokens=length, seed=number, **SAMPLINGS[number % len(SAMPLINGS)]),
        )
        for number in range(count)
    ]


def on_both_paths(model, work, *, speculate=False, gpu_layers=None):
    results = []
    for in_graph in (False, True):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Params, "samples_in_graph", in_graph)
            with Engine(
                model, EngineOptions(ctx=2048, gpu_layers=gpu_layers), cache=False, speculate=speculate
            ) as engine:
                results.append(work(engine))
    return results


def test_greedy_and_seeded_replies_are_the_same_on_both_paths(model, shortlisted):
    """The same draws from the same seeds mean the same distribution."""

    def work(engine):
        return [reply.tokens for reply in engine.wait_all([engine.submit(item) for item in replies(16)])]

    plain, fast = on_both_paths(model, work)
    assert fast == plain
    assert len(shortlisted) > sum(map(len, fast)) / 2


def test_work_that_needs_whole_rows_joins_a_batch_and_leaves_it(model, shortlisted, estimated_step_costs):
    few = {"max_tokens": 3, "seed": 1}
    others = [
        ScoreRequest("The sky is", [" blue today", " a banana"], raw=True),
        Request("The sky is", raw=True, sampling=Sampling(logprobs=3, **few)),
        Request("The sky is", raw=True, grammar='root ::= "qz" [0-9] "zq"'),
        Request("The sky is", raw=True, sampling=Sampling(logit_bias={200: 100}, **few)),
        Request("The sky is", raw=True, sampling=Sampling(temperature=2, **few)),
    ]

    def work(engine):
        shortlisted.clear()
        tickets = [engine.submit(item) for item in replies(36)]
        for _ in range(10):
            engine.step()
        before = len(shortlisted)
        scores, with_logprobs, *rest = engine.wait_all([engine.submit(item) for item in others])
        shortlisted.clear()
        tokens = [reply.tokens for reply in [*rest, *engine.wait_all(tickets)]]
        return (scores, with_logprobs.logprobs, tokens), (before, len(shortlisted))

    (plain, _), (fast, (before, after)) = on_both_paths(model, work)
    assert fast == plain
    assert fast[2][1] == (200, 200, 200)
    assert before and after


def test_draft_tokens_are_taken_beside_it(small_model, shortlisted, estimated_step_costs, monkeypatch):
    copying = Request("one two three four five six. " * 4, raw=True, sampling=Sampling(max_tokens=14))
    # A draft token is worth most on a GPU, where a step costs about the same with it.
    monkeypatch.setattr("llmkit.core.native.context.Context.step_cost", lambda self, tokens: 1 + 0.01 * tokens)
    monkeypatch.setattr("llmkit.core.native.context._GPU_RESIZE_STEPS", 0)
    draft = Generation.draft
    monkeypatch.setattr(Generation, "draft", lambda self, most: draft(self, most) if len(self.tokens) > 27 else [])

    def work(engine):
        tickets = [engine.submit(item) for item in replies(16)]
        for _ in range(8):
            engine.step()
        copy, steps = engine.submit(copying), 0
        while not copy.done:
            engine.step()
            steps += 1
        return [reply.tokens for reply in engine.wait_all([copy, *tickets])], steps

    (plain, _), (fast, steps) = on_both_paths(small_model, work, speculate=True)
    assert fast == plain
    assert shortlisted and steps < len(fast[0])


def test_the_context_can_grow_while_it_is_attached(wide_hybrid, shortlisted, monkeypatch):
    """A chain that met a second context would abort the process."""
    contexts, attach = [], GraphSampler._attach
    monkeypatch.setattr(
        GraphSampler, "_attach", lambda self, context: (contexts.append(context), attach(self, context))
    )

    def work(engine):
        tickets = [engine.submit(item) for item in replies(30)]
        for _ in range(12):
            engine.step()
        tickets.append(engine.submit(Request("x" * 900, raw=True, sampling=Sampling(max_tokens=2))))
        return [reply.tokens for reply in engine.wait_all(tickets)]

    plain, fast = on_both_paths(wide_hybrid, work, gpu_layers=0)  # On a graphics card it begins at its planned size.
    assert fast == plain
    assert len(contexts) == 2
