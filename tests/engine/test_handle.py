"""The engine as programs use it: from threads, from asyncio, in sessions, and with tools."""

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import llmkit
from llmkit import AsyncEngine, ChatTemplate, Engine, EngineOptions, Message, Request, Sampling, Session, Tool, ToolCall
from support import tiny

FEW = Sampling(max_tokens=6)
LETTERS = "root ::= [a-y]{6}"
WEATHER = Tool("weather", "Today's weather", {"properties": {"city": {"enum": ["Oslo", "Lima"]}}, "required": ["city"]})


def echo(number):
    return {"grammar": f'root ::= "{f"reply {number} " * 20}"'}


def test_threads_get_their_own_answers_from_shared_steps(tiny_model):
    records = []
    with Engine(tiny_model, on_diagnostic=records.append, speculate=False) as engine, ThreadPoolExecutor(8) as pool:
        texts = list(pool.map(lambda n: engine.generate("Hi", **echo(n)).text, range(8)))
    assert texts == [f"reply {n} " * 20 for n in range(8)]
    assert max(record.details.get("sequences", 0) for record in records) > 1
    assert [record.event for record in records].count("loaded") == 1


def test_tasks_get_their_own_answers_and_a_cancelled_one_frees_its_slot(tiny_model):
    async def main():
        async with AsyncEngine(Engine(tiny_model, EngineOptions(parallel=1))) as engine:
            ticket = await engine.submit(Request("Hi", grammar='root ::= "a"{1500}'))
            endless = asyncio.create_task(engine.wait(ticket))
            while not ticket.text:
                await asyncio.sleep(0)
            endless.cancel()
            replies = await asyncio.gather(*(engine.generate("Hi", **echo(n)) for n in range(8)))
            pieces = [piece async for piece in engine.stream("Hi", sampling=FEW)]
            assert "".join(pieces) == (await engine.generate("Hi", sampling=FEW)).text
            return ticket.result(), [reply.text for reply in replies]

    cancelled, texts = asyncio.run(main())
    assert (cancelled.finish_reason, texts) == ("cancelled", [f"reply {n} " * 20 for n in range(8)])


def test_loading_reports_progress_and_loads_once(tiny_models):
    percents, records = [], []
    with Engine(tiny_models["llama"], on_diagnostic=records.append) as engine:
        assert engine.loaded is None
        engine.load(on_percent=percents.append)
        engine.load(tiny_models["llama"])
        engine.warm_up()
        ticket = engine.submit(Request("Hi", grammar=LETTERS))
        assert engine.find(ticket.id) is ticket
        engine.load(tiny_models["gemma3"])
        assert (ticket.result().finish_reason, engine.loaded.path) == ("eos", tiny_models["gemma3"])
    assert percents == sorted(percents) and (percents[0], percents[-1]) == (0, 100) and len(percents) > 2
    assert [r.event for r in records if r.kind == "load"] == ["loaded", "unloaded"] * 2


def test_a_diagnostics_callback_that_raises_is_ignored(tiny_model):
    with Engine(tiny_model, on_diagnostic=lambda record: 1 / 0) as engine:
        assert len(engine.generate("Hi", grammar=LETTERS).text) == 6


def test_memory_stays_flat_over_many_requests_and_loads(tiny_model):
    def work(loads, requests):
        for _ in range(loads):
            with Engine(tiny_model) as engine:
                for number in range(requests):
                    engine.generate(f"request {number}", sampling=Sampling(max_tokens=2, temperature=1))
        gc.collect()
        return psutil.Process().memory_info().rss

    before = work(5, 100)
    assert max(work(1, 1000), work(50, 1)) - before < 8 * 2**20


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"temperature": -1, "top_k": -5, "top_p": 7, "max_tokens": -1, "seed": 0xFFFFFFFF}, Sampling()),
        ({"temperature": float("nan"), "top_p": float("nan"), "repeat_penalty": float("nan")}, Sampling()),
    ],
)
def test_sampling_values_are_normalised(given, expected):
    assert Sampling(**given) == expected


@pytest.mark.parametrize("name", ["llama", "gemma3", "qwen35"])
def test_turn_twenty_computes_only_its_own_tokens_even_after_a_restart(tiny_models, name):
    added = len("|\n|user\nturn 19|\n|assistant\n")
    with Engine(tiny_models[name]) as engine:
        session = Session(engine, system="Be brief.")
        for turn in range(20):
            assert session.complete(f"turn {turn}", grammar=LETTERS) == session.messages[-1].content
        assert session.last.prompt_tokens - session.last.cached_tokens <= added
        session.save_state("test")
    with Engine(tiny_models[name]) as engine:
        resumed = Session(engine, system="Be brief.", messages=session.messages)
        assert resumed.restore_state("test")
        resumed.complete("turn 20", grammar=LETTERS)
        assert resumed.last.prompt_tokens - resumed.last.cached_tokens <= added
        whole = engine.encode(Request(resumed.messages[:-1], system="Be brief."))
        assert resumed.last.prompt_tokens == len(whole)


def test_a_call_that_fails_leaves_the_session_as_it_was(tiny_model):
    with Engine(tiny_model, EngineOptions(ctx=128)) as engine:
        session = Session(engine, forget=True)
        session.complete("Hi", grammar=LETTERS)
        before = session.messages, session.tokens_used, session.forgotten
        with pytest.raises(llmkit.InputTooLongError):
            session.complete("x" * 200)
        with pytest.raises(llmkit.IncompleteOutputError):
            session.complete("Hi", grammar=LETTERS, sampling=Sampling(max_tokens=2))
        assert (session.messages, session.tokens_used, session.forgotten) == before
        session.reset()
        assert (session.tokens_used, session.context_size) == (0, 128)


def test_old_turns_leave_a_full_context_whole_and_aloud(tiny_model, caplog):
    with Engine(tiny_model, EngineOptions(ctx=256)) as engine:
        session = Session(engine, system="Stay.", forget=True)
        for turn in range(12):
            session.complete(f"turn {turn}", grammar=LETTERS)
        seen = engine.tokenizer.decode(session._tokens)
    assert (len(session.messages), session.messages[session.forgotten].role) == (24, "user")
    assert "Stay." in seen and "turn 0" not in seen and "turn 11" in seen
    assert "no longer sees" in caplog.text


def test_a_tool_call_comes_back_parsed_and_valid(small_model):
    with Engine(small_model) as engine:
        reply = engine.generate(
            "What is the weather in Lima?", tools=[WEATHER], require_tool=True, sampling=Sampling(max_tokens=24)
        )
    assert reply.tool_calls[0].name == "weather"
    assert reply.tool_calls[0].arguments in ({"city": "Oslo"}, {"city": "Lima"})


def test_a_call_that_the_model_opens_itself_is_held_to_the_schema(tiny_model, monkeypatch):
    from llmkit.core.native.sampler import Sampler

    wishes, pick = list(b"Sure.<tool_call>"), Sampler.pick
    monkeypatch.setattr(Sampler, "pick", lambda self, logits: wishes.pop(0) if wishes else pick(self, logits))
    with Engine(tiny_model, speculate=False) as engine:
        reply = engine.generate("Hi", tools=[WEATHER], sampling=Sampling(max_tokens=90))
    assert reply.text.startswith("Sure.") and "tool_call" not in reply.text
    assert reply.tool_calls[0].arguments["city"] in ("Oslo", "Lima")


def test_tools_go_through_a_template_that_knows_them_and_otherwise_into_the_text():
    call = ToolCall("weather", {"city": "Oslo"})
    messages = [Message("user", "Hi"), Message("assistant", "", [call]), Message("tool", "rain", answers=call)]
    knowing = "{{ tools[0].function.description }}<tool_call>{{ messages[1].tool_calls[0].function.arguments }}"
    assert ChatTemplate(knowing + "{{ messages[2].content }}").render(messages, tools=[WEATHER]).endswith("'Oslo'}rain")
    assert ChatTemplate(knowing).tool_opener is None  # It would lose the result.
    plain = ChatTemplate(tiny.CHATML).render(messages, tools=[WEATHER])
    assert '<tool_call>{"name": "weather", "arguments": {"city": "Oslo"}}</tool_call>' in plain
    assert "user\n<tool_response>rain</tool_response>" in plain and "Today's weather" in plain
