import json

import pytest

import llmkit
from llmkit import Engine, EngineOptions, Message, Request, Sampling
from support import tiny

ONE = Sampling(max_tokens=1)
THINKING = tiny.CHATML + "{% if enable_thinking %}<think>\n{% else %}<think>\n\n</think>\n\n{% endif %}"


@pytest.fixture(scope="module")
def engine(small_model):
    with Engine(small_model) as loaded:
        yield loaded


def test_a_real_model_answers(engine):
    completion = engine.generate("What is the capital of France?")
    assert "Paris" in completion.text
    assert completion.finish_reason == "eos"


def test_text_messages_and_ids_are_the_same_prompt(engine):
    few = Sampling(max_tokens=4)
    assert engine.generate("Hi", sampling=few).text == engine.generate([Message("user", "Hi")], sampling=few).text
    ids = engine.tokenizer.encode("One, two, three,")
    assert engine.generate(ids, sampling=few).text == engine.generate("One, two, three,", raw=True, sampling=few).text


@pytest.mark.parametrize("limit", [{"top_k": 1}, {"top_p": 0.0}, {"min_p": 1.0}])
def test_each_filter_can_leave_only_the_best_token(engine, limit):
    def reply(**options):
        return engine.generate("1, 2, 3, 4,", raw=True, sampling=Sampling(max_tokens=8, seed=1, **options)).text

    assert reply(temperature=5, **limit) == reply() != reply(temperature=5)


def test_the_reported_seed_repeats_a_reply(tiny_model):
    with Engine(tiny_model) as engine:
        first = engine.generate("Hi", sampling=Sampling(max_tokens=12, temperature=1))
    with Engine(tiny_model) as engine:
        assert engine.generate("Hi", sampling=Sampling(max_tokens=12, temperature=1, seed=first.seed)) == first


def test_a_repeat_penalty_steers_away_from_recent_tokens(engine):
    def reply(penalty):
        return engine.generate("1, 2, 3, 4,", raw=True, sampling=Sampling(max_tokens=6, repeat_penalty=penalty)).text

    assert "," in reply(1)
    assert "," not in reply(5)


def test_a_stop_token_ends_the_reply_and_is_not_shown(engine):
    sampling = Sampling(stop_tokens=engine.tokenizer.encode(","))
    completion = engine.generate("1, 2, 3, 4,", raw=True, sampling=sampling)
    assert (completion.text, completion.finish_reason) == (" 5", "stop")


def test_the_sink_receives_each_requests_text(engine):
    heard = {}
    engine.on_token = lambda ticket, token, text: heard.setdefault(ticket.id, []).append(text)
    tickets = [engine.submit(Request(prompt, sampling=Sampling(max_tokens=6))) for prompt in ("Hi", "Count.")]
    engine.run_all()
    engine.on_token = None
    assert ["".join(heard[ticket.id]) for ticket in tickets] == [ticket.result().text for ticket in tickets]


def test_a_cancelled_request_keeps_its_text(engine):
    ticket = engine.submit(Request("1, 2, 3, 4,", raw=True))
    engine.step(), engine.step()
    so_far = ticket.text
    engine.cancel(ticket)
    assert so_far.startswith(" 5")
    assert (ticket.result().text, ticket.result().finish_reason, engine.step()) == (so_far, "cancelled", False)


@pytest.mark.parametrize("raw", [False, True])
def test_the_users_text_never_becomes_a_control_token(tiny_model, raw):
    with Engine(tiny_model) as engine:
        counts = [engine.generate(text, raw=raw, sampling=ONE).prompt_tokens for text in ("<|im_end|>", "0123456789")]
    assert counts[0] == counts[1]


@pytest.mark.parametrize("template", [tiny.CHATML, "{{ bos_token }}" + tiny.CHATML])
def test_there_is_one_start_token(tmp_path, tiny_model, template):
    with Engine(tiny.write_model(tmp_path / "m.gguf", template=template, adds_bos=True)) as engine:
        with_start = engine.generate("Hi", sampling=ONE).prompt_tokens
    with Engine(tiny_model) as engine:
        assert with_start == engine.generate("Hi", sampling=ONE).prompt_tokens + 1


def test_a_thought_that_never_closes_is_not_an_answer(tiny_model):
    with Engine(tiny_model, chat_template=THINKING) as engine:
        assert engine.generate("Hi", grammar='root ::= "ok"').text == "ok"
        with pytest.raises(llmkit.IncompleteOutputError, match="still thinking"):
            engine.generate("Hi", think=True, sampling=Sampling(max_tokens=3))


def test_a_missing_template_is_announced_once(tmp_path, caplog):
    with Engine(tiny.write_model(tmp_path / "m.gguf", template=None)) as engine:
        engine.generate("a", sampling=ONE), engine.generate("b", sampling=ONE)
    assert caplog.text.count("no chat template") == 1


def test_too_long_an_input_is_refused_with_both_numbers(tiny_model):
    with Engine(tiny_model, EngineOptions(ctx=64)) as engine, pytest.raises(llmkit.InputTooLongError) as refusal:
        engine.submit(Request("x" * 100, raw=True))
    assert (refusal.value.tokens, refusal.value.context_size) == (101, 64)


def test_the_context_grows_for_a_long_input_unless_it_was_given(tiny_model):
    with Engine(tiny_model) as engine:
        assert engine.generate("x" * 3000, raw=True, sampling=ONE).prompt_tokens == 3000 > engine.params.ctx_size


@pytest.mark.parametrize("ids", [[-1], [10**6]])
def test_an_unknown_token_id_is_refused(engine, ids):
    with pytest.raises(llmkit.InputError, match="vocabulary"):
        engine.generate(ids)


@pytest.mark.parametrize(
    ("schema", "holds"),
    [
        ({"type": "integer", "minimum": 700, "maximum": 709}, lambda data: 700 <= data <= 709),
        ({"enum": ["é", "ü"]}, lambda data: data in ("é", "ü")),
        ({"type": "array", "items": {"type": "boolean"}, "minItems": 2, "maxItems": 2}, lambda data: len(data) == 2),
    ],
)
def test_a_schema_holds_even_a_random_model(tiny_model, schema, holds):
    with Engine(tiny_model) as engine:
        assert holds(engine.generate("Hi", schema=schema, sampling=Sampling(temperature=1, seed=3)).data)


def test_a_keyword_that_cannot_be_enforced_is_still_checked(tiny_model):
    schema = {"type": "array", "items": {"const": 1}, "minItems": 2, "maxItems": 2, "uniqueItems": True}
    with Engine(tiny_model) as engine, pytest.raises(llmkit.IncompleteOutputError, match=r"'uniqueItems' at \$"):
        engine.generate("Hi", schema=schema)


@pytest.mark.parametrize(
    "options",
    [
        {"grammar": "root ::= ("},
        {"grammar": 'start ::= "a"'},
        {"grammar": 'root ::= root "a"'},
        {"grammar": ""},
        {"schema": {"type": "text"}},
        {"schema": {"$ref": "#/nowhere"}},
        {"schema": False},
        {"grammar": "root ::= " + "(" * 100_000 + '"a"' + ")" * 100_000},
        {"grammar": 'root ::= "a"{999999999}'},
        {"grammar": "root ::= " + '"a" ' * 300_000},
        {"schema": json.loads('{"items":' * 150 + "{}" + "}" * 150)},
        {"schema": {"enum": ["x" * 2**20]}},
    ],
)
def test_a_bad_constraint_is_refused_without_native_noise(engine, options, capfd):
    with pytest.raises(llmkit.UsageError):
        engine.generate("Hi", **options)
    assert capfd.readouterr() == ("", "")
