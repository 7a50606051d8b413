"""JSON Schema: checked when given, enforced by llguidance while decoding, and the result validated afterwards.

llguidance is told to skip the keywords that it cannot enforce, which is safe only because of that last step.
"""

import json
import math
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import jsonschema
import referencing
import referencing.exceptions

from llmkit.core.engine.constraints.schema_text import without_dialect
from llmkit.core.engine.deadline import cpu_deadline, is_past_deadline
from llmkit.core.errors import IncompleteOutputError, UsageError

MAX_VALIDATION_SECONDS = 5
_REFERENCE_KEYWORDS = ("$ref", "$dynamicRef", "$recursiveRef")


class JsonSchema:
    def __init__(self, source: str) -> None:
        self.value = json.loads(source)
        if not isinstance(self.value, dict | bool):
            raise UsageError('a JSON Schema is an object, such as {"type": "string"}; correct the schema')
        declares_dialect = isinstance(self.value, dict) and isinstance(self.value.get("$schema"), str)
        kind = jsonschema.validators.validator_for(self.value, default=None) if declares_dialect else None  # type: ignore[arg-type]
        self._validator = _checked(self.value, [kind] if kind else _LIKELY_DIALECTS)

    def parse(self, text: str) -> Any:
        try:
            data = json.loads(text, object_pairs_hook=_without_repeats, parse_float=_finite)
            json.dumps(data, ensure_ascii=False).encode()  # Half of a surrogate pair parses, and is not text.
            with cpu_deadline(MAX_VALIDATION_SECONDS):
                fault = jsonschema.exceptions.best_match(self._validator.iter_errors(data))
        except referencing.exceptions.Unresolvable as error:
            raise UsageError(f"the schema's $ref '{error.ref}' is not inside it; inline what it refers to") from error
        except (ValueError, RecursionError) as error:
            raise IncompleteOutputError(f"the output is not valid JSON: {error}; try a larger model") from error
        if fault:
            raise IncompleteOutputError(
                f"the output breaks the schema's '{fault.validator}' at {fault.json_path}: {fault.message[-160:]}; "
                "say so in the prompt, or try a larger model"
            )
        return data


_LIKELY_DIALECTS = [jsonschema.Draft202012Validator, jsonschema.Draft7Validator, jsonschema.Draft4Validator]


def _checked(schema: Any, dialects: Iterable[Any]) -> Any:
    faults = []
    for dialect in dialects:
        try:
            dialect.check_schema(schema)
            # With "$schema" left in, a $ref to the root would use the dialect's own validator, which has no deadline.
            # The registry is empty, so that no $ref is ever fetched.
            return _timed(dialect)(without_dialect(schema), registry=referencing.Registry())
        except jsonschema.SchemaError as fault:
            faults.append(fault)
    raise UsageError(f"the schema is not valid at {faults[0].json_path}: {faults[0].message[:160]}; correct it")


@cache
def _timed(dialect: Any) -> Any:
    """A few references that each name the next one twice take for ever to follow."""

    def follow(keyword: str, *arguments: Any) -> Any:
        if is_past_deadline():
            raise UsageError(
                f"the schema takes longer than the limit of {MAX_VALIDATION_SECONDS} seconds to check; simplify it"
            )
        return dialect.VALIDATORS[keyword](*arguments)

    keywords = {keyword: partial(follow, keyword) for keyword in _REFERENCE_KEYWORDS if keyword in dialect.VALIDATORS}
    return jsonschema.validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        raise ValueError("an object has the same key twice")
    return values


def _finite(text: str) -> float:
    value = float(text)
    if not math.isfinite(value):
        raise ValueError(f"the number {text[:40]} is too large")
    return value
