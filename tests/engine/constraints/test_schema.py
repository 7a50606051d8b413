import json

import pytest

from llmkit import Engine, IncompleteOutputError, UsageError
from llmkit.core.engine.constraints import schema


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef"])
def test_a_schema_whose_references_double_is_given_up(monkeypatch, keyword):
    monkeypatch.setattr(schema, "MAX_VALIDATION_SECONDS", 0.1)
    links = {f"d{n}": {"allOf": [{keyword: f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    with pytest.raises(UsageError, match="limit"):
        schema.JsonSchema(json.dumps({"$defs": {**links, "d40": True}, "$ref": "#/$defs/d0"})).parse("1")


@pytest.mark.parametrize(
    "wrap",
    [
        lambda inner: {"name": "n", "strict": True, "schema": inner},
        lambda inner: {"name": "n", "parameters": inner},
        lambda inner: {"type": "json_schema", "json_schema": {"name": "n", "schema": inner}},
        lambda inner: {"type": "function", "function": {"name": "n", "parameters": inner}},
    ],
)
def test_an_apis_wrapper_is_taken_off(tiny_model, wrap):
    with Engine(tiny_model) as engine:
        assert engine.generate("Hi", schema=wrap({"const": {"a": 1}})).data == {"a": 1}


def test_a_schema_without_keywords_gets_a_notice(caplog):
    schema.JsonSchema('{"name": "string"}')
    assert "any JSON will do" in caplog.text


def test_a_pattern_with_lookaround_is_loosened_and_then_checked(tiny_model):
    with Engine(tiny_model) as engine:
        assert engine.generate("Hi", schema={"type": "string", "pattern": "^(?!b)a$"}).data == "a"
        with pytest.raises(IncompleteOutputError, match="pattern"):
            engine.generate("Hi", schema={"type": "string", "pattern": "^(?!a)a$"})


def test_forced_tokens_take_no_step_of_their_own(tiny_model):
    events, fields = [], {"a rather long name": {"type": "boolean"}, "and another one": {"type": "boolean"}}
    with Engine(tiny_model, speculate=False, on_diagnostic=events.append) as engine:
        reply = engine.generate("Hi", schema={"properties": fields, "required": list(fields)})
    steps = [event for event in events if event.event == "step"]
    assert reply.generated_tokens > 40 and 2 <= len(steps) <= 6
