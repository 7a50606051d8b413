"""A schema as text. This needs neither jsonschema nor llguidance, which are slow to import."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from llmkit import prompts
from llmkit.core.engine.constraints.limits import checked_schema
from llmkit.core.errors import UsageError

_WRAPPING_KEYS = ("json_schema", "function", "schema", "parameters", "input_schema")
_KEYWORDS_WITH_NAMED_SCHEMAS = ("properties", "patternProperties", "definitions", "$defs", "dependentSchemas")
_KEYWORDS_WITH_DATA = ("const", "enum", "default", "examples")


def as_json(schema: object) -> str:
    try:
        return json.dumps(schema, default=dict, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"the schema is not plain JSON ({error}); correct it") from error


def unwrapped(schema: Any) -> Any:
    """The schema inside what OpenAI's and Anthropic's APIs take as a response format or a function."""
    while isinstance(schema, Mapping) and "properties" not in schema:
        keys = [key for key in _WRAPPING_KEYS if isinstance(schema.get(key), Mapping)]
        if not keys or schema.get("type") not in (None, "json_schema", "function"):
            break
        schema = schema[keys[0]]
    return schema


def properties(schema: Any) -> Mapping[str, Any]:
    """The top-level fields, each with its own schema."""
    schema = unwrapped(schema)
    found = schema.get("properties") if isinstance(schema, Mapping) else None
    return found if isinstance(found, Mapping) else {}


def subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    """The schema and every schema within it, but not what only looks like one inside a default or an enum."""
    if isinstance(schema, list):
        for each in schema:
            yield from subschemas(each)
    elif isinstance(schema, dict):
        yield schema
        for keyword, value in list(schema.items()):
            if keyword in _KEYWORDS_WITH_NAMED_SCHEMAS and isinstance(value, dict):
                yield from subschemas(list(value.values()))
            elif keyword not in _KEYWORDS_WITH_DATA:
                yield from subschemas(value)


def without_dialect(schema: Any) -> Any:
    """The schema without its `$schema` keyword."""
    if not isinstance(schema, Mapping):
        return schema
    return {key: value for key, value in schema.items() if key != "$schema"}


def schema_note(schema: object) -> str:
    """What the prompt tells the model about the schema."""
    return _note(as_json(without_dialect(unwrapped(schema))))


@lru_cache(maxsize=16)  # Every record of a batch has the same schema.
def _note(source: str) -> str:
    return prompts.load("schema.txt").format(schema=checked_schema(source))


def rebased(schema: Any, root: str) -> Any:
    """A tool's references point into its own schema, which now lies inside another."""
    if isinstance(schema, list):
        return [rebased(item, root) for item in schema]
    if not isinstance(schema, Mapping):
        return schema
    moved = {key: rebased(value, root) for key, value in without_dialect(schema).items()}
    reference = schema.get("$ref")
    if isinstance(reference, str) and reference.startswith("#"):
        moved["$ref"] = root + reference.removeprefix("#")
    return moved
