"""A schema as text. This needs neither jsonschema nor llguidance, which are slow to import."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from llmkit import prompts
from llmkit.core.engine.constraints.limits import checked_schema
from llmkit.core.errors import UsageError


def as_json(schema: object) -> str:
    try:
        return json.dumps(schema, default=dict, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"the schema is not plain JSON ({error}); correct it") from error


def without_dialect(schema: Any) -> Any:
    """The schema without its `$schema` keyword."""
    if not isinstance(schema, Mapping):
        return schema
    return {key: value for key, value in schema.items() if key != "$schema"}


def schema_note(schema: object) -> str:
    """What the prompt tells the model about the schema."""
    return _note(as_json(without_dialect(schema)))


@lru_cache(maxsize=16)  # Every record of a batch has the same schema.
def _note(source: str) -> str:
    return prompts.load("schema.txt").format(schema=checked_schema(source))
