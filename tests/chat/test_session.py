import pytest

import llmkit
from llmkit import Engine, EngineOptions, Request, Sampling, Session

LETTERS = "root ::= [a-y]{6}"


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
