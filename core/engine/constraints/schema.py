"""JSON Schema: checked when given, enforced by llguidance while decoding, and the result validated afterwards.

llguidance is told to skip the keywords that it cannot enforce, which is safe only because of that last step.
"""

import json
import math
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import cached_property, reduce
from operator import getitem
from typing import Any

import jsonschema
import referencing.exceptions
from jsonschema.exceptions import best_match

from llmkit.core.engine.constraints.gaps import with_causes, with_gaps_filled
from llmkit.core.engine.constraints.schema_text import as_json, subschemas
from llmkit.core.engine.constraints.timed_validator import TimedValidator
from llmkit.core.errors import IncompleteOutputError, UsageError
from llmkit.core.notices import log


class JsonSchema:
    def __init__(self, source: str) -> None:
        self.value = json.loads(source)
        if not isinstance(self.value, dict | bool):
            raise UsageError('a JSON Schema is an object, such as {"type": "string"}; correct the schema')
        declares_dialect = isinstance(self.value, dict) and isinstance(self.value.get("$schema"), str)
        kind = jsonschema.validators.validator_for(self.value, default=None) if declares_dialect else None  # type: ignore[arg-type]
        self._validator = _checked(self.value, [kind] if kind else _LIKELY_DIALECTS)
        if self.value and self.value is not True and not self.value.keys() & self._validator.keywords:
            log.warning('the schema has no keyword such as "type" or "properties", so any JSON will do; check it')

    @cached_property
    def listed_values(self) -> frozenset[bytes]:
        """What its enums hold, as JSON."""
        enums = (part["enum"] for part in subschemas(self.value) if isinstance(part.get("enum"), list))
        return frozenset(as_json(value).encode(errors="replace") for values in enums for value in values)

    def parse(self, text: str, looped_arrays: Iterable[Sequence[str | int]] = ()) -> Any:
        """Copies of an item are left out of the arrays at these paths, and of those whose items must be unique."""
        try:
            data = json.loads(text, object_pairs_hook=_without_repeats, parse_float=_finite)
            json.dumps(data, ensure_ascii=False).encode()  # Half of a surrogate pair parses, and is not text.
            for path in looped_arrays:  # They end from the inside out, so each path is still good when its turn comes.
                shorter = deepcopy(data)
                _drop_copies(reduce(getitem, path, shorter))
                if not any(fault.validator == "minItems" for fault in self._faults(shorter)):
                    data = shorter
            fault = remaining = best_match(self._faults(data))
            while remaining and remaining.validator == "uniqueItems" and _drop_copies(remaining.instance):
                remaining = best_match(self._faults(data))
        except (ValueError, RecursionError) as error:
            raise IncompleteOutputError(f"the output is not valid JSON: {error}; try a larger model") from error
        if fault and remaining:  # The message names what the model wrote, and not what dropping copies made of it.
            raise IncompleteOutputError(f"the output {_described(fault)}; say so in the prompt, or try a larger model")
        return data

    def with_gaps_filled(self, data: Any) -> Any:
        return with_gaps_filled(data, self._faults)

    def fault(self, data: Any) -> str | None:
        """How a value breaks the schema, if it does."""
        found = best_match(self._faults(data))
        return _described(found) if found else None

    def refuses_at(self, data: Any, path: Sequence[str | int]) -> bool:
        """Whether the value at this path of the data breaks the schema."""
        return any(tuple(fault.absolute_path) == tuple(path) for fault in with_causes(self._faults(data)))

    def allows(self, data: Any, part: Any) -> bool:
        """Whether a value is valid under one part of this schema."""
        return not self._faults(data, part)

    def _faults(self, data: Any, part: Any = None) -> list[jsonschema.ValidationError]:
        try:
            return self._validator.faults(data, part)
        except referencing.exceptions.Unresolvable as error:
            raise UsageError(f"the schema's $ref '{error.ref}' is not inside it; inline what it refers to") from error


def _described(fault: jsonschema.ValidationError) -> str:
    return f"breaks the schema's '{fault.validator}' at {fault.json_path}: {fault.message[-160:]}"


def _drop_copies(items: Any) -> bool:
    """Keep the first of equal items, and return whether any went."""
    if not isinstance(items, list):
        return False
    count = len(items)
    items[:] = {json.dumps(item, sort_keys=True): item for item in items}.values()
    return len(items) < count


_LIKELY_DIALECTS = [jsonschema.Draft202012Validator, jsonschema.Draft7Validator, jsonschema.Draft4Validator]


def _checked(schema: Any, dialects: Iterable[Any]) -> TimedValidator:
    faults = []
    for dialect in dialects:
        try:
            dialect.check_schema(schema)
            return TimedValidator(dialect, schema)
        except jsonschema.SchemaError as fault:
            faults.append(fault)
    raise UsageError(f"the schema is not valid at {faults[0].json_path}: {faults[0].message[:160]}; correct it")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if any(values[key] != value for key, value in pairs):
        raise ValueError("an object has two values for one key")
    return values


def _finite(text: str) -> float:
    value = float(text)
    if not math.isfinite(value):
        raise ValueError(f"the number {text[:40]} is too large")
    return value
