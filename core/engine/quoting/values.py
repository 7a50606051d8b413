"""Data in which each value knows where it stands in its text, and the way from that to a result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from llmkit.core.engine.constraints.schema import JsonSchema
from llmkit.core.engine.constraints.schema_text import as_json
from llmkit.core.errors import IncompleteOutputError, UnfitError
from llmkit.core.language.locate import Span
from llmkit.core.request import Completion, Place


@dataclass(frozen=True)
class Value:
    """With no `data` it is a gap: the text does not state it."""

    data: Any = None
    span: Span | None = None
    note: str = ""
    """What the user should know about it."""
    is_open_date: bool = False
    """Whether it is a gap because its date could be either of two days."""


Tree: TypeAlias = "Value | dict[str, Tree] | list[Tree]"
Path: TypeAlias = tuple[str | int, ...]


def leaves(tree: Tree, path: Path = ()) -> Iterator[tuple[Path, Value]]:
    if isinstance(tree, Value):
        yield path, tree
    else:
        for key, part in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(part, (*path, key))


def spans(tree: Tree) -> set[Span]:
    return {value.span for _, value in leaves(tree) if value.span}


def is_empty(tree: Tree) -> bool:
    return all(value.data is None and not value.note for _, value in leaves(tree))


def plain(tree: Tree) -> Any:
    if isinstance(tree, Value):
        return tree.data
    return {name: plain(part) for name, part in tree.items()} if isinstance(tree, dict) else list(map(plain, tree))


def field_name(path: Path) -> str:
    """Such as `lines[0].amount`."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")


def with_data(completion: Completion, tree: Tree, schema: JsonSchema) -> Completion:
    data = schema.with_gaps_filled(plain(tree))
    notes = []
    for path, value in leaves(tree):
        name = field_name(path) or "the value"
        if value.data is None and _at(data, path) == "":  # The schema has no other way to say that it is absent.
            if value.is_open_date:
                raise IncompleteOutputError(f"{name}: {value.note}")
            if value.note or schema.refuses_at(data, path):
                cause = value.note or "the text states none that fits"
                raise UnfitError(f"{name} is required, and {cause}; allow null there")
        if value.note:
            notes.append(f"{name}: {value.note}")
    if fault := schema.fault(data):
        raise UnfitError(f"what the text states {fault}; loosen the schema there")
    return replace(completion, text=as_json(data), data=data, notes=tuple(notes))


def places(
    tree: Tree, text: str, offset: int = 0, page_at: Callable[[int], int | None] = lambda position: None
) -> tuple[Place, ...]:
    """The tree's spans count from `offset` in the text."""
    found = []
    for path, value in leaves(tree):
        if value.span and value.data is not None:
            start, end = value.span.start + offset, value.span.end + offset
            line = text.count("\n", 0, start) + 1
            found.append(Place(field_name(path), text[start:end], start, end, line, page_at(start)))
    return tuple(found)


def _at(data: Any, path: Path) -> Any:
    """None for a member that was left out."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else data and data[key]
    return data
