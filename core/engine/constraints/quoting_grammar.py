"""A schema and a text, as a grammar for llguidance under which no value can be invented.

A free string is a span of the text that cuts no word, and a number is one that the text states. The values that the
schema itself lists, and true, false and null, are the model's to choose. Keywords that are not translated here, such as
`not` and `if`, are checked by the validation afterwards.

Every field is written, with null for one that is absent (see `gaps.py`). A small model that may leave fields out gives
as many as its examples have, whatever the text says.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, islice
from typing import Any
from urllib.parse import unquote

from llmkit.core.errors import IncompleteOutputError, UsageError
from llmkit.core.language.numbers import stated_numbers

# A number, a word with its combining marks, or any one character. Scripts without spaces can be cut anywhere.
_LETTER = r"(?:[^\W\d_\u0e00-\u0eff\u2e80-\ud7ff]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0980-\u0dff])"
_PIECE = re.compile(rf"\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+)?|{_LETTER}+|.", re.DOTALL)
_CHARACTER = r"(?:[^\\]|\\[^u]|\\u....)"
_VISIBLE = r"(?:[^\s\\]|\\[^nrtu]|\\u....)"
_SCALARS = ("string", "number", "boolean", "null")
_MOST_PATTERN_PIECES, _MOST_PATTERN_MATCHES = 64, 1000


def quoting_grammar(schema: Any, text: str) -> str:
    return _Translation(schema, text).source()


class _Translation:
    """Each method gives an expression of the grammar, or None where the text has nothing that would do."""

    def __init__(self, root: Any, text: str) -> None:
        self._root, self._text = root, text
        self._pieces = _PIECE.findall(text)
        self._rules: list[str] = []
        self._references: dict[str, str | None] = {}

    def source(self) -> str:
        if not (start := self._value(self._root)):
            raise IncompleteOutputError(
                "the text states no value that the schema requires, such as a number in its range; allow null there"
            )
        chunks = [_json(piece)[1:-1] for piece in self._pieces] or [" "]
        span = f"%regex {json.dumps({'substring_chunks': chunks})}"
        trimmed = f"/{_VISIBLE}(?:{_CHARACTER}*{_VISIBLE})?/"
        return "\n".join([f"start: {start}", *self._rules, f"SPANS: {span}", f"SPAN: SPANS & {trimmed}"])

    def _define(self, expression: str, *, terminal: bool = False) -> str:
        name = f"{'T' if terminal else 'r'}{len(self._rules)}"
        self._rules.append(f"{name}: {expression}")
        return name

    def _either(self, options: Iterable[str | None], *, terminal: bool = False) -> str | None:
        possible = list(dict.fromkeys(filter(None, options)))
        return self._define(" | ".join(possible), terminal=terminal) if possible else None

    def _value(self, schema: Any) -> str | None:
        if not isinstance(schema, Mapping):
            return self._value({}) if schema else None
        if "const" in schema or "enum" in schema:
            values = [schema["const"]] if "const" in schema else schema["enum"]
            return self._either((_literal(_json(value)) for value in values), terminal=True)
        if "$ref" in schema:
            return self._reference(schema["$ref"])
        if "allOf" in schema:
            return self._value(_merged([_without(schema, "allOf"), *map(self._resolved, schema["allOf"])]))
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                return self._either(self._value(_merged([_without(schema, keyword), each])) for each in schema[keyword])
        return self._either(self._typed(kind, schema) for kind in _types(schema))

    def _typed(self, kind: str, schema: Mapping[str, Any]) -> str | None:
        if kind == "object":
            return self._object(schema)
        if kind == "array":
            return self._array(schema)
        if kind == "string":
            return self._string(schema)
        if kind in ("number", "integer"):
            return self._number(schema, is_integer=kind == "integer")
        return '"null"' if kind == "null" else '"true" | "false"'

    def _reference(self, reference: str) -> str | None:
        if reference not in self._references:
            # The name exists before its rule does, since the rule may refer to itself.
            name = self._references[reference] = f"reference{len(self._references)}"
            if body := self._value(self._resolved({"$ref": reference})):
                self._rules.append(f"{name}: {body}")
            else:
                self._references[reference] = None
        return self._references[reference]

    def _resolved(self, schema: Any) -> Any:
        if not isinstance(schema, Mapping) or "$ref" not in schema:
            return schema
        reference, target = schema["$ref"], self._root
        try:
            if not re.match("#(/|$)", reference):
                raise KeyError(reference)
            for part in unquote(reference).split("/")[1:]:
                target = target[int(part) if isinstance(target, list) else part.replace("~1", "/").replace("~0", "~")]
        except (LookupError, TypeError, ValueError) as error:
            raise UsageError(f"the schema's $ref '{reference}' is not inside it; inline what it refers to") from error
        return target

    def _object(self, schema: Mapping[str, Any]) -> str | None:
        required = schema["required"] if isinstance(schema.get("required"), list) else []
        others = schema.get("additionalProperties", True)
        properties = dict(schema.get("properties", {}))
        properties.update((name, others) for name in required if name not in properties)
        if not properties:
            key, value = self._string({"minLength": 1}), self._value(others)
            return self._list("{", f'{key} ": " {value}' if key and value else None, "}", 0, None)
        members = []
        for name, member in properties.items():
            may_be_absent = name not in required or _is_any_string(member)
            if not (value := self._either([self._value(member), '"null"' if may_be_absent else None])):
                return None
            members.append(f"{_literal(_json(name) + ': ')} {value}")
        return '"{" ' + ' ", " '.join(members) + ' "}"'

    def _array(self, schema: Mapping[str, Any]) -> str | None:
        items = schema.get("items", True)
        if fixed := schema.get("prefixItems") or (items if isinstance(items, list) else None):
            values = [value for value in map(self._value, fixed) if value]
            return '"[" ' + ' ", " '.join(values) + ' "]"' if len(values) == len(fixed) else None
        return self._list("[", self._value(items), "]", schema.get("minItems", 0), schema.get("maxItems"))

    def _list(self, opening: str, item: str | None, closing: str, least: int, most: int | None) -> str | None:
        if not item or most == 0:
            return None if least else f'"{opening}" "{closing}"'
        items = item
        if most != 1:
            items += f' (", " {item}){{{max(0, least - 1)},{"" if most is None else most - 1}}}'
        return f'"{opening}" ({items}){"" if least else "?"} "{closing}"'

    def _string(self, schema: Mapping[str, Any]) -> str | None:
        least, most = schema.get("minLength", 0), schema.get("maxLength")
        if "pattern" in schema:
            fitting = (span for span in self._matches(schema["pattern"]) if least <= len(span) <= (most or len(span)))
            spans = list(islice(fitting, _MOST_PATTERN_MATCHES))
            if len(spans) < _MOST_PATTERN_MATCHES:  # A pattern that matches more says little, and is only validated.
                return self._either((_literal(_json(span)) for span in spans), terminal=True)
        if len(self._text.strip()) < max(1, least) or most == 0:
            return None if least else _literal('""')
        span = "SPAN"
        if least > 1 or most is not None:
            span = self._define(f"SPAN & /{_CHARACTER}{{{least},{'' if most is None else most}}}/", terminal=True)
        may_be_empty = not least or "null" in _types(schema)
        return self._define(rf'"\"" {span}{"?" if may_be_empty else ""} "\""', terminal=True)

    def _matches(self, pattern: str) -> Iterator[str]:
        search, starts = re.compile(pattern).search, [0, *accumulate(map(len, self._pieces))]
        seen = set()
        for index, start in enumerate(starts):
            for end in starts[index + 1 : index + _MOST_PATTERN_PIECES]:
                span = self._text[start:end]
                if search(span) and span == span.strip() and span not in seen:
                    seen.add(span)
                    yield span

    def _number(self, schema: Mapping[str, Any], *, is_integer: bool) -> str | None:
        spellings = []
        for number in self._numbers:
            if _is_within(number, schema) and (not is_integer or number == int(number)):
                spellings += [str(int(number))] if is_integer else [f"{number:f}", f"{number.normalize():f}"]
        return self._either(map(_literal, spellings), terminal=True)

    @cached_property
    def _numbers(self) -> list[Decimal]:
        return sorted(stated_numbers(self._text))


def _types(schema: Mapping[str, Any]) -> Iterable[str]:
    if stated := schema.get("type"):
        return [stated] if isinstance(stated, str) else list(stated)
    if "properties" in schema or "required" in schema:
        return ["object"]
    return ["array"] if "items" in schema or "prefixItems" in schema else _SCALARS


def _is_any_string(schema: Any) -> bool:
    """Whether the empty string could stand for its absence."""
    limits = ("minLength", "pattern", "enum", "const")
    return isinstance(schema, Mapping) and schema.get("type") == "string" and not any(map(schema.get, limits))


def _is_within(number: Decimal, schema: Mapping[str, Any]) -> bool:
    # Draft 4 writes true or false for the exclusive bounds, which leaves them to the validation.
    bounds = {name: Decimal(str(value)) for name, value in schema.items() if type(value) in (int, float)}
    return (
        bounds.get("minimum", number) <= number <= bounds.get("maximum", number)
        and ("exclusiveMinimum" not in bounds or number > bounds["exclusiveMinimum"])
        and ("exclusiveMaximum" not in bounds or number < bounds["exclusiveMaximum"])
    )


def _merged(schemas: Iterable[Any]) -> Any:
    merged: dict[str, Any] = {}
    for schema in schemas:
        if schema is False:
            return False
        for keyword, value in ({} if schema is True else schema).items():
            if keyword == "properties":
                value = {**merged.get(keyword, {}), **value}
            elif keyword in ("required", "allOf") and isinstance(value, list):
                value = [*merged.get(keyword, []), *value]
            merged[keyword] = value
    return merged


def _without(schema: Mapping[str, Any], keyword: str) -> dict[str, Any]:
    return {key: value for key, value in schema.items() if key != keyword}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _literal(text: str) -> str:
    """The grammar's strings are written like JSON's."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
