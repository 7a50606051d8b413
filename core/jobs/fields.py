"""How a schema's fields, and examples of their values, are shown to the model."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from llmkit import prompts
from llmkit.core.engine.constraints.schema_text import as_json, schema_note, subschemas, unwrapped
from llmkit.core.errors import UsageError
from llmkit.core.notices import log

_NESTING = {"properties", "$ref", "allOf", "prefixItems", "additionalProperties"}
_KINDS = {"integer": "a whole number", "number": "a number", "boolean": "true or false", "array": "a list"}


@cache
def quoting_words() -> Mapping[str, Any]:
    return tomllib.loads(prompts.load("quoting.toml"))


def properties(schema: Any) -> Mapping[str, Any]:
    """The top-level fields, each with its own schema."""
    schema = unwrapped(schema)
    found = schema.get("properties") if isinstance(schema, Mapping) else None
    return found if isinstance(found, Mapping) else {}


def description(schema: Any) -> str:
    """A small model follows a plain list better than a JSON Schema, which only nested objects need."""
    fields = properties(schema)
    if not fields or any(_NESTING & part.keys() for part in subschemas(list(fields.values()))):
        return schema_note(schema) + "\n"
    return "Fields:\n" + "".join(_field_line(name, field) for name, field in fields.items())


def _field_line(name: str, field: Any) -> str:
    parts = list(subschemas(field))
    meaning = next((str(part["description"]) for part in parts if part.get("description")), name.replace("_", " "))
    notes = list(dict.fromkeys(_KINDS[kind] for part in parts for kind in _types(part) if kind in _KINDS))
    if listed := [as_json(value) for part in parts for value in part.get("enum", ())]:
        notes.append(f"one of {', '.join(listed)}")
    return f"- {name}: {meaning}" + (f" ({'; '.join(notes)})\n" if notes else "\n")


def _types(schema: Mapping[str, Any]) -> list[str]:
    stated = schema.get("type", [])
    return stated if isinstance(stated, list) else [stated]


def as_written(data: Any, schema: Any, *, with_nulls: bool) -> Any:
    """The data as the model must write it: in the order of the schema, and when quoting with every field."""
    schema = unwrapped(schema)
    if isinstance(data, list) and isinstance(schema, Mapping):
        return [as_written(item, schema.get("items"), with_nulls=with_nulls) for item in data]
    if not isinstance(data, Mapping):
        return data
    fields = properties(schema)
    names = dict.fromkeys([*(name for name in fields if with_nulls or name in data), *data])
    return {name: as_written(data.get(name), fields.get(name), with_nulls=with_nulls) for name in names}


def empty_data(schema: Any) -> dict[str, Any]:
    return {
        name: [] if isinstance(field, Mapping) and _types(field) == ["array"] else None
        for name, field in properties(schema).items()
    }


def quoting_fields(schema: Any) -> list[str]:
    """The top-level fields that hold one free string or number, and may be empty."""
    names = []
    for name, field in properties(schema).items():
        parts = list(subschemas(field))
        kinds = {kind for part in parts for kind in _types(part)}
        is_limited = any(part.keys() & {"enum", "const", "pattern", "minLength"} for part in parts)
        if kinds & {"string", "null"} and kinds <= {"string", "number", "integer", "null"} and not is_limited:
            names.append(name)
    return names


def check_examples(examples: Sequence[tuple[str, Any]], schema: Any, *, quote: bool) -> None:
    """An example that the model is not allowed to follow would only mislead it."""
    from llmkit.core.engine.constraints.schema import JsonSchema

    checker, fields = JsonSchema(as_json(unwrapped(schema))), properties(schema)
    listed = {value for part in subschemas(checker.value) for value in _strings(part.get("enum", part.get("const")))}
    for number, (text, data) in enumerate(examples, 1):
        if fields and isinstance(data, Mapping) and (unknown := [name for name in data if name not in fields]):
            raise UsageError(f"example {number} has the field '{unknown[0]}', which the schema lacks; correct it")
        whole = checker.with_gaps_filled(as_written(data, schema, with_nulls=True)) if quote else data
        if fault := checker.fault(whole):
            raise UsageError(f"example {number} {fault}; correct it")
        if quote and (unquoted := [value for value in _strings(data) if value not in text and value not in listed]):
            log.warning("example %d has the value %r, which --quote could not take from its text", number, unquoted[0])


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, Mapping | list):
        for value in data.values() if isinstance(data, Mapping) else data:
            yield from _strings(value)
