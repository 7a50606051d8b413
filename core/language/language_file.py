"""From the TOML of a language's file to a `Language`. The type of each field says how its key is read."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from llmkit.core.language.language import Language, Words
from llmkit.core.language.pattern import Pattern

_PART = re.compile(r"\{([a-z_]+)\}")


def parse_language(code: str, toml: str) -> Language:
    """A missing key means none. An unknown one is a ValueError, since a misspelt key would turn a rule off."""
    tables = tomllib.loads(toml)
    parts: dict[str, str] = {}
    for name, value in tables.pop("parts", {}).items():
        parts[name] = _pattern(f"{code}.toml: parts.{name}", value, parts).source
    sections = {
        field.name: _section(f"{code}.toml: {field.name}", field.type, tables.pop(field.name, {}), parts)
        for field in fields(Language)
        if field.name != "code"
    }
    if tables:
        raise ValueError(f"{code}.toml: {', '.join(tables)} is not a known section")
    return Language(code, **sections)


def _section(place: str, section_type: Any, table: Mapping[str, Any], parts: Mapping[str, str]) -> Any:
    types = section_type.key_types()
    values = {}
    for key, value in table.items():
        if key not in types:
            raise ValueError(f"{place}.{key} is not a known key")
        values[key] = _value(f"{place}.{key}", types[key], value, parts)
    return section_type(**values)


def _value(place: str, wanted: object, value: object, parts: Mapping[str, str]) -> object:
    if wanted is Pattern:
        return _pattern(place, value, parts)
    if wanted is bool:
        if not isinstance(value, bool):
            raise ValueError(f"{place} must be true or false")
        return value
    words = value.split() if isinstance(value, str) else _strings(place, value)
    return frozenset(words) if wanted == Words else tuple(words)


def _pattern(place: str, value: object, parts: Mapping[str, str]) -> Pattern:
    def expand(reference: re.Match[str]) -> str:
        if reference[1] not in parts:
            raise ValueError(f"{place} uses {reference[0]}, which is not among the parts before it")
        return parts[reference[1]]

    alternatives = [value] if isinstance(value, str) else _strings(place, value)
    return Pattern(*(_PART.sub(expand, alternative) for alternative in alternatives if alternative))


def _strings(place: str, value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"{place} must be a string or a list of strings")
    return value
