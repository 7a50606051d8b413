"""A tiny model's weights are random, so what comes of `quote_from` is held to the text by code alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llmkit import Engine, IncompleteOutputError, Request, Sampling

WORDS = ["Ann", "café", '"so"', "a\\b", "12", "3.5", "-4", "北京", "🐢", "\n", "x\ty", "{", "null", "\x01"]
SHORT = {"type": "string", "maxLength": 2}
SCHEMA = {
    "properties": {
        "name": SHORT,
        "note": {"anyOf": [SHORT, {"type": "null"}]},
        "kind": {"enum": ["big", "small"]},
        "parts": {"type": "array", "items": {"$ref": "#/$defs/part"}, "maxItems": 2},
    },
    "required": ["name", "note", "kind", "parts"],
    "$defs": {"part": {"properties": {"word": SHORT}}},
}


@pytest.fixture(scope="module")
def engine(tiny_model):
    with Engine(tiny_model, cache=False) as engine:
        yield engine


def quoted(engine, schema, text, seed=0):
    sampling = Sampling(temperature=2, seed=seed, max_tokens=400)
    return engine.wait(engine.submit(Request("Go.", preamble=" ", schema=schema, quote_from=text, sampling=sampling)))


@settings(max_examples=20)
@given(st.lists(st.sampled_from(WORDS), max_size=6), st.integers(0, 999))
def test_no_value_is_invented(engine, words, seed):
    text = " ".join(words)
    data = quoted(engine, SCHEMA, text, seed).data
    for value in [data["name"], data["note"] or "", *(part.get("word", "") for part in data["parts"])]:
        assert value in text and value == value.strip()


def test_a_value_comes_with_its_place(engine):
    reply = quoted(engine, {"type": "string", "pattern": "^AB-12$"}, "See\nAB-12 or ab-3.")
    assert [(place.text, place.start, place.end, place.line) for place in reply.places] == [("AB-12", 4, 9, 2)]


def test_a_required_number_that_the_text_lacks_is_an_error(engine):
    with pytest.raises(IncompleteOutputError, match="allow null"):
        quoted(engine, {"properties": {"n": {"type": "integer"}}, "required": ["n"]}, "no figures here")
