"""Fields that list any of an `enum`'s values. A small model that writes such a list leaves it empty, or takes in every
value, so each value is judged by itself."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from llmkit.core.engine.constraints.schema import JsonSchema
from llmkit.core.engine.constraints.schema_text import as_json
from llmkit.core.engine.engine import Engine
from llmkit.core.engine.quoting.forms import Form, forms, kind, members, tuple_items
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.judging.judge import Judge
from llmkit.core.language.spelling import capitalised
from llmkit.core.request import Completion

_MOST_LABELS = 100


class LabelLists:
    """The schema itself, or those of its top-level fields, that are such lists."""

    def __init__(self, instruction: str, schema: Any) -> None:
        self._instruction, self._schema = instruction, schema
        own = forms(schema, schema)
        parts: dict[Any, Any] = members(own[0]) if [kind(form) for form in own] == ["object"] else {None: schema}
        self._lists: list[_List] = []
        for name, part in parts.items():
            alternatives = [form for form in forms(part, schema) if kind(form) != "null"]
            if [kind(form) for form in alternatives] == ["array"] and (labels := _labels(alternatives[0], schema)):
                self._lists.append(_List(name, labels, alternatives[0]))

    def judged(self, engine: Engine, text: str, reply: Completion) -> Steps[Completion]:
        """The reply with these lists as judged, unless the rest of the schema then refuses it."""
        if not self._lists:
            return reply
        data = reply.data
        for each in self._lists:
            written = data if each.name is None else data.get(each.name)
            labels = yield from each.judged(engine, self._instruction, text, written or [])
            if labels or written:
                data = labels if each.name is None else {**data, each.name: labels}
        return reply if self._checker.fault(data) else replace(reply, text=as_json(data), data=data)

    @cached_property
    def _checker(self) -> JsonSchema:
        return JsonSchema(as_json(self._schema))


@dataclass(frozen=True)
class _List:
    name: str | None
    """None if the list is the whole reply."""
    labels: list[str]
    form: Form

    def judged(self, engine: Engine, instruction: str, text: str, written: list[str]) -> Steps[list[str]]:
        """The labels that apply. Those that the model wrote too keep its order, which may carry a meaning."""
        meaning = self.form.get("description") or (self.name or "").replace("_", " ")
        lead = f"{instruction} {capitalised(meaning)}:" if meaning else instruction
        judge = Judge.of(engine, [label.replace("_", " ") for label in self.labels], lead=lead, several=True)
        odds = dict(zip(self.labels, (yield from judge.odds(text)).scores.tolist(), strict=True))
        likeliest = sorted(odds, key=lambda label: -odds[label])
        count = max(self.form.get("minItems", 0), sum(each > 0 for each in odds.values()))
        chosen = likeliest[: min(count, self.form.get("maxItems", count))]
        kept = [label for label in written if label in chosen]
        return kept + [label for label in self.labels if label in chosen and label not in kept]


def _labels(form: Form, root: Any) -> list[str]:
    items = [] if tuple_items(form) else forms(form.get("items", True), root)
    values = [value for item in items for value in item.get("enum", [None])]
    are_labels = all(isinstance(value, str) and value.strip() for value in values)
    return list(dict.fromkeys(values)) if are_labels and len(values) <= _MOST_LABELS else []
