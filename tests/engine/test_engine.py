"""The engine as programs use it: from threads and from asyncio."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from llmkit import AsyncEngine, Engine, EngineOptions, Request, Sampling

FEW = Sampling(max_tokens=6)
LETTERS = "root ::= [a-y]{6}"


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


MEMORY_GROWTH = """
import gc, sys, psutil
from llmkit import Engine, Sampling

def work(loads, requests):
    for _ in range(loads):
        with Engine(sys.argv[1]) as engine:
            for number in range(requests):
                engine.generate(f"request {number}", sampling=Sampling(max_tokens=2, temperature=1))
    gc.collect()
    return psutil.Process().memory_info().rss

before = work(5, 100)
print(max(work(1, 1000), work(50, 1)) - before)
"""


@pytest.mark.slow
def test_memory_stays_flat_over_many_requests_and_loads(tiny_model):
    """It is measured in a process of its own, since the heap that other tests leave behind moves by more than this."""
    growth_bytes = int(subprocess.check_output([sys.executable, "-c", MEMORY_GROWTH, tiny_model]))
    assert growth_bytes < 8 * 2**20


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"temperature": -1, "top_k": -5, "top_p": 7, "max_tokens": -1, "seed": 0xFFFFFFFF}, Sampling()),
        ({"temperature": float("nan"), "top_p": float("nan"), "repeat_penalty": float("nan")}, Sampling()),
    ],
)
def test_sampling_values_are_normalised(given, expected):
    assert Sampling(**given) == expected
