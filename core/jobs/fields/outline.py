"""A schema's fields, as a plain list. A small model follows that better than a JSON Schema."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from llmkit.core.engine.constraints.schema_text import as_json
from llmkit.core.engine.quoting.forms import Form, forms, kind, members, required, tuple_items

_KINDS = {"integer": "a whole number", "number": "a number", "boolean": "true or false", "array": "a list"}


class Field(NamedTuple):
    name: str
    forms: list[Form]
    """Its own, and for a list also those of its items."""
    depth: int
    is_optional: bool


def fields(schema: Any) -> list[Field]:
    """Each nested field follows the one that holds it."""
    return list(_within(_with_items(schema, schema), schema, ()))


def has_lists(schema: Any) -> bool:
    return any("array" in map(kind, field.forms) for field in fields(schema))


def outline(schema: Any) -> str:
    return "".join(map(_line, fields(schema)))


def as_written(data: Any, schema: Any, root: Any, *, with_gaps: bool = True) -> Any:
    """The data as the model must write it: in the order of the schema, and `with_gaps` with every field."""
    by_kind = {kind(form): form for form in reversed(forms(schema, root))}
    if isinstance(data, dict) and "object" in by_kind:
        named = members(by_kind["object"])
        names = dict.fromkeys([*(name for name in named if with_gaps or name in data), *data])
        return {name: as_written(data.get(name), named.get(name), root, with_gaps=with_gaps) for name in names}
    if "array" not in by_kind or tuple_items(by_kind["array"]):
        return data
    if isinstance(data, list):
        return [as_written(item, by_kind["array"].get("items"), root, with_gaps=with_gaps) for item in data]
    return [] if data is None and with_gaps else data


def _within(alternatives: list[Form], root: Any, around: tuple[Form, ...]) -> Iterator[Field]:
    for form in alternatives:
        if kind(form) == "object" and form not in around:  # An object may hold others of its own kind.
            for name, member in members(form).items():
                inner = _with_items(member, root)
                yield Field(name, inner, len(around), name not in required(form))
                yield from _within(inner, root, (*around, form))


def _with_items(schema: Any, root: Any) -> list[Form]:
    own = forms(schema, root)
    items = (item for form in own if kind(form) == "array" for item in tuple_items(form) or [form.get("items")])
    return own + [form for item in items for form in forms(item, root)]


def _line(field: Field) -> str:
    meanings = (str(form["description"]) for form in field.forms if form.get("description"))
    kinds = list(dict.fromkeys(map(kind, field.forms)))
    notes = [_KINDS[each] for each in kinds if each in _KINDS]
    if "array" in kinds and "object" in kinds:
        notes = ["a list of objects"]
    if listed := [as_json(value) for form in field.forms for value in form.get("enum", ())]:
        notes.append(f"one of {', '.join(listed)}")
    line = f"{'  ' * field.depth}- {field.name}: {next(meanings, field.name.replace('_', ' '))}"
    return line + (f" ({'; '.join(notes)})\n" if notes else "\n")
