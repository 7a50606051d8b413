"""JSON Schema: checked when given, enforced by llguidance while decoding, and the result validated afterwards.

llguidance is told to skip the keywords that it cannot enforce, which is safe only because of that last step.
"""

import json
import math
import time
from collections.abc import Iterable
from contextvars import ContextVar
from functools import cache
from typing import Any, NoReturn

import jsonschema
import referencing
import referencing.exceptions

from llmkit.core.errors import IncompleteOutputError, UsageError

MAX_VALIDATION_SECONDS = 5
_deadline: ContextVar[float] = ContextVar("deadline")


class JsonSchema:
    def __init__(self, source: str) -> None:
        self.value = json.loads(source)
        if not isinstance(self.value, dict | bool):
            raise UsageError('a JSON Schema is an object, such as {"type": "string"}; correct the schema')
        declares_draft = isinstance(self.value, dict) and isinstance(self.value.get("$schema"), str)
        kind = jsonschema.validators.validator_for(self.value, default=None) if declares_draft else None  # type: ignore[arg-type]
        self._validator = _checked(self.value, [kind] if kind else _LIKELY_DRAFTS)

    def parse(self, text: str) -> Any:
        _deadline.set(time.thread_time() + MAX_VALIDATION_SECONDS)
        try:
            data = json.loads(text, object_pairs_hook=_without_repeats, parse_float=_finite)
            json.dumps(data, ensure_ascii=False).encode()  # Half of a surrogate pair parses, and is not text.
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


_LIKELY_DRAFTS = [jsonschema.Draft202012Validator, jsonschema.Draft7Validator, jsonschema.Draft4Validator]


def _checked(schema: Any, drafts: Iterable[Any]) -> Any:
    faults = []
    for draft in drafts:
        try:
            draft.check_schema(schema)
            # With "$schema", a $ref to the root would go back to the draft's own class.
            own = {k: v for k, v in schema.items() if k != "$schema"} if isinstance(schema, dict) else schema
            return _timed(draft)(own, registry=referencing.Registry())  # An empty registry: no $ref is ever fetched.
        except jsonschema.SchemaError as fault:
            faults.append(fault)
    raise UsageError(f"the schema is not valid at {faults[0].json_path}: {faults[0].message[:160]}; correct it")


@cache
def _timed(draft: Any) -> Any:
    """A few references that each name the next one twice take for ever to follow."""

    def follow(*arguments: Any) -> Any:
        if time.thread_time() > _deadline.get():
            raise UsageError(
                f"the schema takes longer than the limit of {MAX_VALIDATION_SECONDS} seconds to check; simplify it"
            )
        return draft.VALIDATORS["$ref"](*arguments)

    return jsonschema.validators.extend(draft, {"$ref": follow})  # type: ignore[no-untyped-call]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        _refuse("an object has the same key twice")
    return values


def _finite(text: str) -> float:
    return value if math.isfinite(value := float(text)) else _refuse(f"the number {text[:40]} is too large")


def _refuse(cause: str) -> NoReturn:
    raise ValueError(cause)
