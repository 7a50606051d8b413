"""A script stands in for the model: it gives the text that it wants, and the guard says where that must end."""

import json

import pytest

from llmkit import load_tokenizer
from llmkit.core.engine.constraints.guidance import SchemaConstraint, guidance_tokenizer
from llmkit.core.engine.constraints.loops import LoopGuard

PHRASE = "It is a very fine day. "


def written(model, schema, wanted, prompt=""):
    tokenizer = load_tokenizer(model)
    constraint = SchemaConstraint.compile(schema, guidance_tokenizer(tokenizer))
    guard, tokens = LoopGuard(constraint, tokenizer, lambda: prompt, frozenset()).fresh(), []
    for token in tokenizer.encode(json.dumps(wanted), continuing=True):
        guard.forced_tokens()
        if guard.loops or not guard.allows(token):
            tokens += guard.forced_tokens()
            break
        guard.accept(token)
        tokens.append(token)
    return json.loads(tokenizer.decode(tokens))


@pytest.mark.parametrize(
    ("schema", "wanted"),
    [
        ({"type": "array"}, ["apple"] * 30),
        ({"type": "array"}, [{"name": f"item {number}"} for number in range(60)]),
        ({"type": "string"}, PHRASE * 30),
    ],
)
def test_a_loop_is_ended(tiny_model, schema, wanted):
    result = written(tiny_model, schema, wanted)
    assert result == wanted[: len(result)] and 0 < len(result) < len(wanted) / 2


@pytest.mark.parametrize(
    ("schema", "wanted", "prompt"),
    [
        ({"type": "array"}, ["apple"] * 5, "apple " * 5),
        ({"type": "array"}, [0, 0, 0, 0, 1], ""),
        ({"type": "array", "minItems": 5}, ["apple"] * 5, ""),
        ({"type": "string"}, PHRASE * 5, PHRASE * 5),
    ],
)
def test_what_the_prompt_or_the_schema_repeats_is_no_loop(tiny_model, schema, wanted, prompt):
    assert written(tiny_model, schema, wanted, prompt) == wanted
