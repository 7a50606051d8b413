"""Access, load, and the server's own life."""

import json
import time

import pytest

from llmkit import Engine, EngineOptions, Request, Sampling
from support.command import llmkit
from support.server import serving

CHAT = "/v1/chat/completions"
HELLO = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 2, "seed": 1}
ENDLESS = {**HELLO, "max_tokens": None, "logit_bias": {"97": 100}}


def until(condition):
    for _ in range(1500):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def test_a_web_page_gets_in_only_if_its_origin_is_allowed(tiny_model):
    with serving("-m", tiny_model, "--allow-origin", "app://notes") as server:
        for headers in ({"Origin": "https://page.example"}, {"Origin": "null"}, {"Host": "page.example:8080"}):
            assert server.ask(CHAT, HELLO, **headers)[0] == 403
        response = server.send(CHAT, HELLO, Origin="app://notes", Host="localhost:1").getresponse()
        assert (response.status, response.getheader("Access-Control-Allow-Origin")) == (200, "app://notes")
        assert server.ask(CHAT, b"", **{"Content-Length": str(2**30)})[0] == 413
        assert llmkit("serve", "-m", tiny_model, "--port", server.port).fails(2, "in use", "--port")


def test_any_other_address_needs_a_key_and_a_key_is_checked(tiny_model):
    assert llmkit("serve", "-m", tiny_model, "--host", "0.0.0.0").fails(2, "API key")
    with serving("-m", tiny_model, LLMKIT_API_KEY="sesame") as server:
        keys = [{}, {"Authorization": "Bearer sesam"}, {"Authorization": "Bearer sesame", "Host": "proxy.example"}]
        assert [server.ask(CHAT, HELLO, **headers)[0] for headers in keys] == [401, 401, 200]
        assert (server.ask("/v1/models")[0], server.ask("/health")[0]) == (401, 200)


@pytest.mark.parametrize("stream", [False, True])
def test_a_full_queue_refuses_and_a_client_that_leaves_frees_its_slot(small_model, stream):
    with serving("-m", small_model, "--max-requests", 1, "--parallel", 1, "--trace") as server:
        leaving = server.send(CHAT, {**ENDLESS, "stream": stream})
        while b'"started"' not in server.process.stderr.readline():
            pass
        refused = server.send(CHAT, HELLO).getresponse()
        assert (refused.status, refused.getheader("Retry-After")) == (429, "1")
        leaving.close()
        until(lambda: server.ask(CHAT, HELLO)[0] == 200)
        server.process.terminate()
        assert server.process.stderr.read().count(b'"step"') < 300  # The reply would have taken thousands.


def test_sigterm_finishes_what_is_running(tiny_model):
    with serving("-m", tiny_model) as server:
        response = server.send(CHAT, {**ENDLESS, "max_tokens": 1500, "stream": True}).getresponse()
        server.process.terminate()
        *events, done = response.read().decode().removeprefix("data: ").split("\n\ndata: ")
        text = "".join(json.loads(event)["choices"][0]["delta"].get("content") or "" for event in events)
        assert (text, done, server.process.wait(), server.process.stderr.read()) == ("a" * 1500, "[DONE]\n\n", 0, b"")


def test_an_idle_model_is_unloaded_and_the_next_request_loads_it(tiny_model):
    with serving("-m", tiny_model, "--idle", 0.1) as server:
        for _ in range(2):
            until(lambda: not server.ask("/health")[1]["loaded"])
            assert server.ask(CHAT, HELLO)[0] == 200


def test_a_thought_comes_as_reasoning_content(family_models):
    options = {**ENDLESS, "max_tokens": 40, "think_budget": 30, "reasoning_effort": "low"}
    with serving("-m", family_models["qwen"]) as server:
        message = server.ask(CHAT, options)[1]["choices"][0]["message"]
        chunks = server.client.chat.completions.create(model="", messages=[], stream=True, extra_body=options)
        thoughts = [getattr(chunk.choices[0].delta, "reasoning_content", "") for chunk in chunks]
    assert (message["reasoning_content"], "".join(thoughts), message["content"]) == ("a" * 30, "a" * 30, "a" * 6)


def test_on_a_cpu_a_short_request_does_not_wait_for_long_prompts(tiny_model):
    with Engine(tiny_model, EngineOptions(gpu_layers=0), fair=True) as engine:
        few = Sampling(max_tokens=2)
        long = [engine.submit(Request(letter * 900, sampling=few)) for letter in "ab"]
        engine.step()
        engine.generate("Hi", sampling=few)
        assert not any(ticket.done for ticket in long)


def test_no_other_command_imports_the_web_libraries(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = llmkit("--help").err
    assert "llmkit.cli.options" in imported and "starlette" not in imported and "uvicorn" not in imported
