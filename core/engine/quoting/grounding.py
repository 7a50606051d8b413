"""Finding the values of a draft in their text.

With `quote`, a value becomes the text's own, or a gap. Without it, what the text does not hold stays as the model wrote
it. Either way, the values that the schema lists, and true and false, are the model's to choose.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from llmkit.core.engine.constraints.schema import JsonSchema
from llmkit.core.engine.quoting.forms import (
    Form,
    allows_null,
    forms,
    kind,
    members,
    other_members,
    required,
    tuple_items,
)
from llmkit.core.engine.quoting.values import Tree, Value, is_empty, plain, spans
from llmkit.core.language.dates import stated_dates
from llmkit.core.language.locate import Source, Span

_OPEN_DATE = "{!r} could be either of two days; say which comes first with --date-order"


@dataclass
class Grounding:
    """For one draft."""

    schema: JsonSchema
    source: Source
    quote: bool
    shown: Span | None = None
    """The part of the text that the model saw, if that was not all."""
    _last: Span | None = None
    _taken: set[Span] = field(default_factory=set)

    def tree(self, draft: Any) -> Tree:
        return self._part(draft, self.schema.value, "")

    def _part(self, draft: Any, schema: Any, label: str | None) -> Tree:
        """`label` is the field's name, which the text may have beside the value. Inside a list it is None."""
        alternatives = forms(schema, self.schema.value)
        if draft is None or isinstance(draft, bool) or any(draft in form.get("enum", ()) for form in alternatives):
            return Value(draft)
        if isinstance(draft, dict):
            objects = [form for form in alternatives if kind(form) == "object"]
            tree = self._object(draft, max(objects, key=lambda form: self._suits(draft, form)), label)
            return Value() if is_empty(tree) and allows_null(alternatives) else tree
        if isinstance(draft, list):
            return self._list(draft, next(form for form in alternatives if kind(form) == "array"), label)
        return self._scalar(draft, alternatives, label)

    def _suits(self, draft: dict[str, Any], form: Form) -> tuple[bool, int]:
        """Among several kinds of object, the one with these members, and with most of them valid, was meant."""
        named = members(form)
        return named.keys() == draft.keys(), sum(self.schema.allows(draft.get(name), named[name]) for name in named)

    def _object(self, draft: dict[str, Any], form: Form, label: str | None) -> Tree:
        named, tree = members(form), {}
        for name, member in draft.items():
            part = self._part(member, named.get(name, other_members(form)), None if label is None else name)
            if name in named:
                is_absent = isinstance(part, dict) and is_empty(part) and name not in required(form)
                tree[name] = Value() if is_absent else part
            elif isinstance(key := self._scalar(name, [{"type": "string"}], None).data, str):
                tree[key] = part  # The model chose this name, so it too must stand in the text.
        return tree

    def _list(self, draft: list[Any], form: Form, label: str | None) -> Tree:
        if schemas := tuple_items(form):
            return [self._part(item, schema, None) for item, schema in zip(draft, schemas, strict=False)]
        items: list[Tree] = []
        used: set[Span] = set()
        if label is not None:
            self._last = None  # A list follows the text from its start, wherever the field before it stood.
        for item in (self._part(each, form.get("items", True), None) for each in draft):
            # An item may stand in a list as often as it stands in the text.
            is_copy = (form.get("uniqueItems") or (spans(item) and spans(item) <= used)) and any(
                plain(item) == plain(other) for other in items
            )
            if not is_copy and not is_empty(item):
                items.append(item)
                used |= spans(item)
        return items

    def _scalar(self, draft: str | float, alternatives: list[Form], label: str | None) -> Value:
        written = draft if isinstance(draft, str) else f"{Decimal(repr(draft)):f}"
        labels = self.source.exactly(label.replace("_", " ")) if label else []
        for form in alternatives:
            for value in sorted(self._readings(written, form), key=lambda each: self._rank(each, labels)):
                if value.span and (value.is_open_date or self.schema.allows(value.data, form)):
                    self._last = value.span
                    self._taken.add(value.span)
                    return value if self.quote or kind(form) != "string" else replace(value, data=written)
        return self._not_found(written, alternatives)

    def _readings(self, written: str, form: Form) -> Iterator[Value]:
        """Each place of the text that could be meant, with its value under this form."""
        text = self.source.text
        match kind(form):
            case "string":
                yield from (Value(text[span.start : span.end], span) for span in self.source.spans(written))
            case "number" | "integer":
                yield from (Value(_as_json(number), span) for span, number in self.source.numbers(written))
            case "date":
                for span, day in self.source.dates(written):
                    note = _OPEN_DATE.format(text[span.start : span.end])
                    yield Value(day.isoformat(), span) if day else Value(None, span, note, is_open_date=True)

    def _rank(self, value: Value, labels: list[Span]) -> tuple[bool, bool, int]:
        """The likeliest place is one that the model saw, that no other value has, and that follows the field's name or
        else the value before it."""
        start = value.span.start if value.span else 0
        was_shown = self.shown is None or self.shown.start <= start < self.shown.end
        anchors = [span.end for span in labels] or [self._last.end if self._last else 0]
        distance = min(start - anchor if start >= anchor else 2 * (anchor - start) for anchor in anchors)
        return not was_shown, value.span in self._taken, distance

    def _not_found(self, written: str, alternatives: list[Form]) -> Value:
        kinds = set(map(kind, alternatives))
        if not self.quote:
            if "string" in kinds:
                return Value(written if written.strip() else None)
            for _, number in Source(written).numbers(written):
                if any(self.schema.allows(_as_json(number), form) for form in alternatives):
                    return Value(_as_json(number))
            dates = stated_dates(written) if "date" in kinds else []
            if len(dates) == 1 and (day := dates[0].day(self.source.date_order)):
                return Value(day.isoformat())
        if "date" in kinds and (self.source.spans(written) or not allows_null(alternatives)):
            return Value(note=f"{written!r} is not a date with its day, month and year in the text")
        return Value()


def _as_json(number: Decimal) -> int | float:
    """`20.00` stays a float, as it would if it were parsed as JSON."""
    return int(number) if number.as_tuple().exponent == 0 else float(number)
