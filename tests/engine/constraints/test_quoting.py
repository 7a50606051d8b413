"""A tiny model's weights are random, so what it writes under `quote_from` is held only by the constraint."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llmkit import Engine, IncompleteOutputError, Request, Sampling
from llmkit.core.engine.constraints.schema import JsonSchema
from llmkit.core.engine.constraints.schema_text import as_json

WORDS = ["Ann", "café", '"so"', "a\\b", "12", "3.5", "-4", "北京", "🐢", "\n", "x\ty", "{", "null", "\x01"]
SCHEMA = {
    "properties": {
        "name": {"type": "string"},
        "note": {"anyOf": [{"type": "string", "maxLength": 8}, {"type": "null"}]},
        "count": {"type": ["number", "null"]},
        "kind": {"enum": ["big", "small"]},
        "parts": {"type": "array", "items": {"$ref": "#/$defs/part"}, "maxItems": 2},
    },
    "required": ["name", "note", "count", "kind", "parts"],
    "$defs": {"part": {"properties": {"word": {"type": "string"}}}},
}


@pytest.fixture(scope="module")
def engine(tiny_model):
    with Engine(tiny_model, cache=False) as engine:
        yield engine


def quoted(engine, schema, text, seed=0):
    sampling = Sampling(temperature=2, seed=seed, max_tokens=400)
    return engine.wait(
        engine.submit(Request("Go.", preamble=" ", schema=schema, quote_from=text, sampling=sampling))
    ).data


@settings(max_examples=40)
@given(st.lists(st.sampled_from(WORDS), max_size=6), st.integers(0, 999))
def test_no_value_is_invented(engine, words, seed):
    text = " ".join(words)
    data = quoted(engine, SCHEMA, text, seed)
    for value in [data["name"], data["note"] or "", *(part.get("word", "") for part in data["parts"])]:
        assert value in text and value == value.strip()
    assert data["count"] is None or f"{abs(data['count']):g}" in text


@pytest.mark.parametrize(
    ("schema", "text", "allowed"),
    [
        ({"type": "string", "minLength": 1}, "Annabel 1.50", {"Annabel", "1.50", "Annabel 1.50"}),
        ({"type": "string", "pattern": r"^[A-Z]{2}-\d+$"}, "See AB-12 or ab-3.", {"AB-12"}),
        ({"type": "integer", "maximum": 50}, "twenty-one guests, 2.5 hours, 900 euros", {21}),
    ],
)
def test_a_value_cuts_no_word_and_keeps_its_schema(engine, schema, text, allowed):
    assert {quoted(engine, schema, text, seed) for seed in range(8)} <= allowed


def test_a_required_number_that_the_text_lacks_is_an_error(engine):
    with pytest.raises(IncompleteOutputError, match="allow null"):
        quoted(engine, {"properties": {"n": {"type": "integer"}}, "required": ["n"]}, "no figures here")


def test_an_absent_value_is_null_or_left_out_or_else_empty():
    text = {"type": "string"}
    inner = {"properties": {"x": text, "y": text}, "required": ["x"]}
    fields = {"a": {"type": ["string", "null"]}, "b": text, "c": text, "d": {"items": text}}
    schema = {"properties": {**fields, "e": {"anyOf": [inner, {"type": "null"}]}}, "required": ["a", "c"]}
    written = {"a": "", "b": None, "c": None, "d": ["", "z"], "e": {"x": None, "y": ""}}
    filled = JsonSchema(as_json(schema)).parse(as_json(written), is_quoted=True)
    assert filled == {"a": None, "c": "", "d": ["z"], "e": {"x": ""}}
