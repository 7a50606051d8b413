"""One engine, used by several threads and kinds of work at once."""

import asyncio
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import llmkit
from llmkit import CancelledError, Engine, EngineOptions, Request, Sampling
from llmkit.core.native.grammar import Grammar
from llmkit.core.native.library import llama
from support import tiny

LONG = Sampling(max_tokens=200, presence_penalty=-5)


class Gate:
    """Holds the thread that calls a function, until the test lets it go on."""

    def __init__(self, monkeypatch, owner, name):
        self.reached, self.open = threading.Event(), threading.Event()
        function = getattr(owner, name)

        def held(*arguments):
            if not self.reached.is_set():
                self.reached.set()
                assert self.open.wait(30)
            return function(*arguments)

        monkeypatch.setattr(owner, name, held)


@pytest.mark.parametrize(
    "job", [llmkit.Run("Go on.", chunk=True, sampling=LONG), llmkit.Cleanup(rewrite=True), llmkit.Tags(["a", "b"])]
)
def test_a_job_whose_engine_closes_has_no_result(tiny_model, job):
    with Engine(tiny_model) as engine:
        outcomes = job.run_many(engine, ["We fly to Porto on Monday."] * 2, stop=lambda: bool(engine.close()))
        with pytest.raises(CancelledError):
            list(outcomes)


def test_a_stream_whose_engine_closes_says_so(tiny_model):
    async def read(engine):
        async for _ in engine.stream("Hi", sampling=LONG):
            await engine.close()

    with Engine(tiny_model, speculate=False) as engine:
        with pytest.raises(CancelledError):
            asyncio.run(read(llmkit.AsyncEngine(engine)))
        session = llmkit.Session(engine)
        with pytest.raises(CancelledError):
            for _ in session.stream("Hi", sampling=LONG):
                engine.close()
        assert not session.messages


def test_a_model_is_freed_only_after_the_tokenising_that_had_begun(tiny_model, monkeypatch):
    freed, free = [], llama.llama_model_free
    monkeypatch.setattr(llama, "llama_model_free", lambda model: (freed.append(model), free(model)))
    with Engine(tiny_model) as engine, ThreadPoolExecutor() as pool:
        tokenizer, gate = engine.tokenizer, Gate(monkeypatch, llama, "llama_tokenize")
        count = pool.submit(tokenizer.count, "a" * 10**5)
        assert gate.reached.wait(30)
        engine.unload()
        assert not freed
        gate.open.set()
        assert (count.result(), len(freed)) == (10**5, 1)


@pytest.mark.parametrize("unloads", [False, True])
def test_other_requests_go_on_while_a_grammar_compiles(tiny_model, monkeypatch, unloads):
    with Engine(tiny_model) as engine, ThreadPoolExecutor() as pool:
        gate = Gate(monkeypatch, Grammar, "parse")
        slow = pool.submit(engine.generate, "Hi", grammar='root ::= "yes"')
        assert gate.reached.wait(30)
        assert engine.generate("Hi", sampling=Sampling(max_tokens=3)).generated_tokens == 3
        if unloads:
            engine.unload()
        gate.open.set()
        assert slow.result().text == "yes"


@pytest.mark.parametrize("architecture", ["llama", "qwen35"])
def test_a_session_beside_a_text_job_computes_only_its_new_tokens(architecture):
    model = tiny.write_model("long.gguf", architecture, keys={"context_length": 16384})
    with Engine(model, cache=False) as engine:
        session, few = llmkit.Session(engine), Sampling(max_tokens=2)
        session.complete("Remember this. " * 100, sampling=few)
        notes = [f"{number} {'Soup with lentils. ' * 8}" for number in range(60)]
        for _ in llmkit.Tags(["food", "work"]).run_many(engine, notes):
            pass
        session.complete("And now?", sampling=few)
    assert session.last.prompt_tokens - session.last.cached_tokens < 40


@pytest.mark.parametrize(("options", "is_larger"), [({}, False), ({"ctx": 8192}, True), ({"parallel": 32}, True)])
def test_a_jobs_own_limit_gives_way_to_the_users(options, is_larger):
    model, events = tiny.write_model("long.gguf", keys={"context_length": 16384}), []
    with Engine(model, EngineOptions(gpu_layers=0, **options), on_diagnostic=events.append) as engine:
        requests = [
            Request(
                "Go on.", examples="A list:", reply_start=f"{number} {'word ' * 50}", sampling=Sampling(max_tokens=8)
            )
            for number in range(14)
        ]
        engine.wait_all([engine.submit(request) for request in requests])
    assert (max(event.details["cells"] for event in events if event.event == "grown") > 2048) == is_larger


def test_an_engine_that_is_left_open_is_closed_at_exit(tiny_model):
    program = "import sys, llmkit; llmkit.Engine(sys.argv[1], on_diagnostic=lambda note: print(note.event)).warm_up()"
    done = subprocess.run([sys.executable, "-c", program, tiny_model], capture_output=True, text=True, check=True)
    assert done.stdout.split()[-1] == "unloaded"


def test_unloading_frees_the_models_tables_at_once(tiny_model):
    with Engine(tiny_model) as engine:
        engine.generate("Hi", schema={"type": "boolean"})
        builder = weakref.ref(engine._loaded.builder)
        engine.unload()
        assert builder() is None
