"""Access, load, and the server's own life."""

import json
import socket
import threading
import time

import pytest
import uvicorn

from llmkit import Cleanup, Engine, EngineOptions, Request, Sampling
from llmkit.core.server.connection import Connection
from support.command import llmkit
from support.server import serving

CHAT = "/v1/chat/completions"
HELLO = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 2, "seed": 1}
HELLO_ONLY = {"messages": HELLO["messages"]}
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
        server.process.terminate()
        assert server.process.stderr.read().count(b"--allow-origin") == 2


def test_a_refused_preflight_is_explained_once_in_the_log(tiny_model):
    with serving("-m", tiny_model) as server:
        for _ in range(2):
            asking = {"Origin": "https://page.example", "Access-Control-Request-Method": "POST"}
            assert server.send(CHAT, method="OPTIONS", **asking).getresponse().status == 400
        server.process.terminate()
        (notice,) = server.process.stderr.read().splitlines()
    assert b"https://page.example" in notice and b"--allow-origin" in notice


def test_any_other_address_needs_a_key_and_a_key_is_checked(tiny_model):
    assert llmkit("serve", "-m", tiny_model, "--host", "0.0.0.0").fails(2, "API key")
    with serving("-m", tiny_model, LLMKIT_API_KEY="sesame") as server:
        keys = [{}, {"Authorization": "Bearer sesam"}, {"Authorization": "Bearer sesame", "Host": "proxy.example"}]
        assert [server.ask(CHAT, HELLO, **headers)[0] for headers in keys] == [401, 401, 200]
        assert (server.ask("/v1/models")[0], server.ask("/health")[0]) == (401, 200)
        assert server.ask("/v1/messages", HELLO, **{"x-api-key": "sesame"})[0] == 200
        status, refusal = server.ask("/v1/messages", HELLO, **{"x-api-key": "sesam"})
        assert (status, refusal["type"], refusal["error"]["type"]) == (401, "error", "authentication_error")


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


def test_a_job_that_needs_no_model_stops_between_passages():
    cleaned = []

    class Counted(Cleanup):
        def _clean(self, *arguments):
            cleaned.append(True)
            return super()._clean(*arguments)

    outcomes = Counted().run_many(
        Engine("absent.gguf"), ["Um, it is late.\n\nUh, go.\n\n" * 500], stop=lambda: bool(cleaned)
    )
    assert list(outcomes) == [] and len(cleaned) < 100


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nHost: a", b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"])
def test_a_client_that_stalls_is_cut_off(sent):
    class Impatient(Connection):
        patience_seconds = 0.2

    async def more_than_a_socket_holds(scope, receive, send):
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": bytes(2**25)})

    server = uvicorn.Server(uvicorn.Config(more_than_a_socket_holds, http=Impatient, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        with socket.create_connection(listener.getsockname()) as client:
            client.sendall(sent)
            until(lambda: server.server_state.connections)
            until(lambda: not server.server_state.connections)
        server.should_exit = True
        thread.join()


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


def test_a_thought_comes_apart_from_the_text_in_each_protocol(family_models):
    options = {**ENDLESS, "max_tokens": 40, "think_budget": 30, "reasoning_effort": "low"}
    with serving("-m", family_models["qwen"]) as server:
        message = server.ask(CHAT, options)[1]["choices"][0]["message"]
        chunks = server.client.chat.completions.create(model="", messages=[], stream=True, extra_body=options)
        thoughts = [getattr(chunk.choices[0].delta, "reasoning_content", "") for chunk in chunks]
        hidden = {**options, "reasoning": {"exclude": True}}
        assert server.ask(CHAT, hidden)[1]["choices"][0]["message"].keys() == {"role", "content", "refusal"}
        chunks = server.client.chat.completions.create(model="", messages=[], stream=True, extra_body=hidden)
        assert not any(hasattr(chunk.choices[0].delta, "reasoning_content") for chunk in chunks)
        options = {"model": "", "extra_body": {"think_budget": 9, "temperature": 0}}
        with server.client.responses.stream(
            input="Hi", reasoning={"effort": "low"}, max_output_tokens=30, **options
        ) as stream:
            response = list(stream)[-1].response
        thinking = {"type": "enabled", "budget_tokens": 9}
        with server.anthropic.messages.stream(**HELLO_ONLY, max_tokens=30, thinking=thinking, **options) as stream:
            blocks = stream.get_final_message().content
    assert (response.output[0].type, response.usage.output_tokens_details.reasoning_tokens >= 9) == ("reasoning", True)
    assert blocks[0].thinking == response.output[0].content[0].text != ""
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
    assert "pydantic" not in imported
