"""Joining what was found in each window of a long document."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from llmkit.core.engine.constraints.schema_text import as_json
from llmkit.core.engine.quoting.values import Tree, Value, is_empty, leaves, plain, spans
from llmkit.core.language.locate import Span

_CONTEXT_CHARACTERS = 120


def merged(trees: Sequence[Tree], verdict: Tree) -> Tree:
    """Lists are joined. Where the windows give a field different values, `verdict` has the one to take, if any."""
    if objects := [tree for tree in trees if isinstance(tree, dict)]:
        names = dict.fromkeys(name for tree in objects for name in tree)
        verdicts = verdict if isinstance(verdict, dict) else {}
        return {name: merged(_members(objects, name), verdicts.get(name, Value())) for name in names}
    if lists := [tree for tree in trees if isinstance(tree, list)]:
        return _joined(lists)
    values = _stated(trees)
    if len(counts := Counter(as_json(value.data) for value in values)) <= 1:
        return values[0] if values else next((tree for tree in trees if not is_empty(tree)), Value())
    if isinstance(verdict, Value) and verdict.data is not None:
        return next((value for value in values if value.data == verdict.data), verdict)
    commonest = max(values, key=lambda value: counts[as_json(value.data)])
    return replace(commonest, note=f"the document's parts gave {len(counts)} different values; check this one")


def disputed_excerpts(trees: Sequence[Tree], text: str) -> str:
    """The text around the values on which the windows disagree, in its order."""
    stretches: list[Span] = []
    for start, end in sorted(_disputed(trees)):
        start, end = max(0, start - _CONTEXT_CHARACTERS), end + _CONTEXT_CHARACTERS
        if stretches and start <= stretches[-1].end:
            last = stretches.pop()
            start, end = last.start, max(end, last.end)
        stretches.append(Span(start, end))
    return "\n...\n".join(text[start:end] for start, end in stretches)


def _disputed(trees: Sequence[Tree]) -> Iterator[Span]:
    objects = [tree for tree in trees if isinstance(tree, dict)]
    for name in dict.fromkeys(name for tree in objects for name in tree):
        yield from _disputed(_members(objects, name))
    if len(rivals := {as_json(value.data): value.span for value in _stated(trees)}) > 1:
        yield from filter(None, rivals.values())


def _members(objects: Sequence[dict[str, Tree]], name: str) -> list[Tree]:
    return [tree[name] for tree in objects if name in tree]


def _stated(trees: Sequence[Tree]) -> list[Value]:
    return [tree for tree in trees if isinstance(tree, Value) and tree.data is not None]


def _joined(lists: Sequence[list[Tree]]) -> list[Tree]:
    """Windows overlap, so an item can come twice, and be whole only once."""
    items: list[Tree] = []
    for each in lists:
        earlier = len(items)
        for item in each:
            twin = next((at for at in reversed(range(earlier)) if _are_one(items[at], item)), None)
            if twin is None:
                items.append(item)
            else:
                items[twin] = max(items[twin], item, key=_stated_count)
    return items


def _are_one(first: Tree, second: Tree) -> bool:
    places, others = spans(first), spans(second)
    if places and others:
        return 2 * len(places & others) > min(len(places), len(others))
    return bool(plain(first) == plain(second))


def _stated_count(tree: Tree) -> int:
    return sum(value.data is not None for _, value in leaves(tree))
