"""Checking the user's examples of a schema's data. One that the model may not follow would only mislead it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from llmkit.core.engine.constraints.schema import JsonSchema
from llmkit.core.engine.constraints.schema_text import as_json, properties, unwrapped
from llmkit.core.errors import UsageError
from llmkit.core.jobs.fields.outline import as_written
from llmkit.core.language.locate import Source
from llmkit.core.notices import log


def check_examples(examples: Sequence[tuple[str, Any]], schema: Any, *, quote: bool) -> None:
    checker, fields = JsonSchema(as_json(unwrapped(schema))), properties(schema)
    for number, (text, data) in enumerate(examples, 1):
        if fields and isinstance(data, Mapping) and (unknown := [name for name in data if name not in fields]):
            raise UsageError(f"example {number} has the field '{unknown[0]}', which the schema lacks; correct it")
        whole = checker.with_gaps_filled(as_written(data, checker.value, checker.value)) if quote else data
        if fault := checker.fault(whole):
            raise UsageError(f"example {number} {fault}; correct it")
        if quote and (unquoted := next(_unquoted(data, Source(text), checker.listed_values), None)):
            log.warning("example %d has the value %r, which --quote could not take from its text", number, unquoted)


def _unquoted(data: Any, source: Source, listed: frozenset[bytes]) -> Iterator[str]:
    if isinstance(data, Mapping | list):
        for value in data.values() if isinstance(data, Mapping) else data:
            yield from _unquoted(value, source, listed)
    elif isinstance(data, str) and data and as_json(data).encode() not in listed and not source.spans(data):
        yield data
