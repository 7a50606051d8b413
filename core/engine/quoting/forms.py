"""The forms that a value may take under a part of a schema, with `$ref`, `anyOf` and `allOf` resolved.

A form is a plain schema that has an `enum`, or else one `type`. Keywords that are not understood here, such as `not`
and `if`, are left to the validation of the result.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias
from urllib.parse import unquote

from llmkit.core.errors import UsageError

Form: TypeAlias = Mapping[str, Any]
_SCALARS = ("string", "number", "boolean", "null")


def forms(schema: Any, root: Any, followed: tuple[str, ...] = ()) -> list[Form]:
    """`root` is the whole schema, into which references point."""
    if not isinstance(schema, Mapping):
        return forms({}, root) if schema else []
    if isinstance(reference := schema.get("$ref"), str):
        if reference in followed:
            return []
        return forms(_merged([_target(reference, root), _without(schema, "$ref")]), root, (*followed, reference))
    if "allOf" in schema:
        return forms(_merged([_without(schema, "allOf"), *_resolved(schema["allOf"], root)]), root, followed)
    for keyword in ("anyOf", "oneOf"):
        if keyword in schema:
            branches = (_merged([_without(schema, keyword), each]) for each in schema[keyword])
            return [form for branch in branches for form in forms(branch, root, followed)]
    if "const" in schema or "enum" in schema:
        return [{**_without(schema, "type"), "enum": [schema["const"]] if "const" in schema else schema["enum"]}]
    return [{**schema, "type": name} for name in _types(schema)]


def kind(form: Form) -> str:
    """Its type, or `enum`, or `date` for a string of that format."""
    if "enum" in form:
        return "enum"
    return "date" if form["type"] == "string" and form.get("format") == "date" else str(form["type"])


def allows_null(alternatives: Iterable[Form]) -> bool:
    return any(kind(form) == "null" or None in form.get("enum", ()) for form in alternatives)


def members(form: Form) -> dict[str, Any]:
    """The schema of each member that an object names."""
    named = dict(form.get("properties", {}))
    return named | {name: other_members(form) for name in required(form) if name not in named}


def other_members(form: Form) -> Any:
    return form.get("additionalProperties", True)


def required(form: Form) -> list[str]:
    names = form.get("required")
    return names if isinstance(names, list) else []


def tuple_items(form: Form) -> list[Any]:
    """The schema of each item, for an array in which they differ by position."""
    items = form.get("prefixItems") or form.get("items")
    return items if isinstance(items, list) else []


def _types(schema: Mapping[str, Any]) -> Iterable[str]:
    if stated := schema.get("type"):
        return [stated] if isinstance(stated, str) else list(stated)
    if "properties" in schema or "required" in schema:
        return ["object"]
    return ["array"] if "items" in schema or "prefixItems" in schema else _SCALARS


def _resolved(schemas: Iterable[Any], root: Any) -> list[Any]:
    """References are followed before schemas are merged, since a merged schema has room for only one."""
    return [_target(each["$ref"], root) if isinstance(each, Mapping) and "$ref" in each else each for each in schemas]


def _target(reference: str, root: Any) -> Any:
    target = root
    try:
        if not re.match("#(/|$)", reference):
            raise KeyError(reference)
        for part in unquote(reference).split("/")[1:]:
            target = target[int(part) if isinstance(target, list) else part.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError) as error:
        raise UsageError(f"the schema's $ref '{reference}' is not inside it; inline what it refers to") from error
    return target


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
