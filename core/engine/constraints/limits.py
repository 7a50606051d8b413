"""How large a grammar or a schema may be. Beyond these, the native parsers can run out of stack or take minutes."""

import re

from llmkit.core.errors import UsageError

MAX_GRAMMAR_BYTES, MAX_SCHEMA_BYTES, MAX_DEPTH = 2**20, 2**20, 100
_GRAMMAR_TOKEN = re.compile(r'"(?:\\.|[^"\\])*+"|\[(?:\\.|[^\]\\])*+\]|#[^\n]*|([()])')
_JSON_TOKEN = re.compile(r'"(?:\\.|[^"\\])*+"|([][{}])')


def checked_grammar(source: str) -> str:
    return _checked("grammar", source, MAX_GRAMMAR_BYTES, _GRAMMAR_TOKEN)


def checked_schema(source: str) -> str:
    return _checked("schema", source, MAX_SCHEMA_BYTES, _JSON_TOKEN)


def _checked(name: str, source: str, most_bytes: int, token: re.Pattern[str]) -> str:
    if len(source) > most_bytes or len(source.encode(errors="replace")) > most_bytes:
        raise UsageError(f"the {name} is larger than the limit of {most_bytes >> 20} MiB; simplify it")
    depth = 0
    for bracket in filter(None, token.findall(source)):
        depth += 1 if bracket in "([{" else -1
        if depth > MAX_DEPTH:
            raise UsageError(f"the {name} is nested deeper than the limit of {MAX_DEPTH}; simplify it")
    return source
