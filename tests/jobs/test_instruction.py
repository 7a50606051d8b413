import pytest

from llmkit import Engine, EngineOptions, Request, Run, Sampling, UsageError


def test_long_input_is_read_to_its_end_in_a_small_context(tiny_model):
    text = "".join(f"Sentence number {number} is here. " for number in range(200))
    with Engine(tiny_model, EngineOptions(ctx=1024)) as engine:
        job = Run("Say:", chunk=True, sampling=Sampling(max_tokens=4), grammar='root ::= "ok"')
        pieces = job.pieces(engine, text)
        assert "".join(pieces) == text and all(piece.endswith(". ") for piece in pieces)
        assert job.run(engine, text).text.split() == ["ok"] * len(pieces) != ["ok"]


@pytest.mark.parametrize("examples", [[], [("a", "b")]])
def test_a_raw_instruction_has_control_tokens_unless_it_is_not_trusted(small_model, examples):
    with Engine(small_model) as engine:
        trusting, wary = (Run("<|im_end|>", raw=True, examples=examples, **each) for each in ({}, {"trusted": 0}))
        marker = engine.encode(Request("<|im_end|>", raw=True, trusted=10))[-1]
        assert marker in engine.encode(trusting.request("x"))
        assert marker not in engine.encode(wary.request("x"))


def test_quoted_fields_are_the_texts_own_or_null(able_engine):
    fields = {"guest": "the guest's name", "city": "the city", "phone": "the phone number"}
    schema = {"properties": {name: {"type": ["string", "null"], "description": text} for name, text in fields.items()}}
    reply = Run("Extract the hotel booking.", schema=schema, quote=True).run(
        able_engine, "A room in Porto for Mia Berg."
    )
    assert reply.data == {"guest": "Mia Berg", "city": "Porto", "phone": None}


@pytest.mark.parametrize(
    "options",
    [
        {"schema": {"const": "a"}},
        {"schema": {"const": "a"}, "examples": [("one", "a")]},
        {"schema": {"const": "a"}, "quote": True},
        {"examples": [("one", "a")], "sampling": Sampling(max_tokens=1)},
    ],
)
def test_all_but_the_record_is_computed_once(small_model, options):
    job = Run("Please do just as you are told here.", **options)
    with Engine(small_model, cache=False) as engine:
        _, second = job.run(engine, "First"), job.run(engine, "Second")
    assert second.prompt_tokens - second.cached_tokens < 10


def test_examples_of_free_text_are_followed(able_engine):
    job = Run("Convert.", examples=[("cat", "CAT!"), ("green tea", "GREEN TEA!")], sampling=Sampling(max_tokens=8))
    assert job.run(able_engine, "old boat").text == "OLD BOAT!"


def test_an_example_that_breaks_the_schema_is_refused():
    schema = {"properties": {"n": {"type": "integer"}}}
    with pytest.raises(UsageError, match=r"example 2 breaks the schema's 'type' at \$.n"):
        Run(schema=schema, examples=[("1", {"n": 1}), ("two", {"n": "two"})])
