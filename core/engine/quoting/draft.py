"""The schema under which the model writes its draft. It differs from the user's in three ways.

Every field is written, with null for one that is absent: a small model that may leave fields out gives as many as its
examples have, whatever the text says. A number may be copied as a string, and a date always is, since code reads
`1.240,50` and `23/11/20` more surely than a model that must convert them. And under `--quote` no format is enforced.
"""

from typing import Any

from llmkit.core.engine.constraints.schema_text import as_json
from llmkit.core.engine.quoting.forms import Form, forms, kind, members, other_members, required, tuple_items

# It begins as a number does, and may go on with a unit or a scale.
_COPIED_NUMBER = {"type": "string", "pattern": r"^[-(]?[0-9].{0,30}$"}
_STRING_LIMITS = ("minLength", "maxLength", "pattern")


def draft_schema(schema: Any, *, quote: bool) -> dict[str, Any]:
    draft = _Draft(schema, quote)
    return {**draft.value(schema), "$defs": draft.definitions}


class _Draft:
    def __init__(self, root: Any, quote: bool) -> None:
        self.definitions: dict[str, Any] = {}
        self._root, self._quote = root, quote
        self._names: dict[str, str] = {}

    def value(self, schema: Any, *, is_optional: bool = False) -> dict[str, Any]:
        alternatives = forms(schema, self._root)
        drafts = [draft for form in alternatives for draft in self._drafts(form)]
        # Under --quote the empty string can stand for a required text that is absent (see `gaps.py`).
        if is_optional or not drafts or (self._quote and any(map(_may_be_empty, alternatives))):
            drafts.append({"type": "null"})
        return {"anyOf": drafts}

    def _drafts(self, form: Form) -> list[dict[str, Any]]:
        match kind(form):
            case "enum":
                return [{"enum": form["enum"]}]
            case "object" | "array":
                return [self._reference(form)]
            case "number" | "integer":
                return [_COPIED_NUMBER, _only(form, "type", "minimum", "maximum")]
            case "string":
                return [_only(form, "type", *_STRING_LIMITS, *([] if self._quote else ["format"]))]
            case "date":
                return [{"type": "string"}]
        return [_only(form, "type")]

    def _reference(self, form: Form) -> dict[str, Any]:
        """A container has its name before it is translated, since it may hold itself."""
        if (key := as_json(form)) not in self._names:
            name = self._names[key] = f"part{len(self._names)}"
            self.definitions[name] = self._object(form) if kind(form) == "object" else self._array(form)
        return {"$ref": f"#/$defs/{self._names[key]}"}

    def _object(self, form: Form) -> dict[str, Any]:
        if not (named := members(form)):
            others = other_members(form)
            return {"type": "object", "additionalProperties": others is not False and self.value(others)}
        drafts = {name: self.value(each, is_optional=name not in required(form)) for name, each in named.items()}
        return {"type": "object", "properties": drafts, "required": list(drafts), "additionalProperties": False}

    def _array(self, form: Form) -> dict[str, Any]:
        if items := tuple_items(form):
            return {
                "type": "array",
                "prefixItems": list(map(self.value, items)),
                "items": False,
                "minItems": len(items),
            }
        return {**_only(form, "type", "minItems", "maxItems"), "items": self.value(form.get("items", True))}


def _may_be_empty(form: Form) -> bool:
    return kind(form) == "string" and not form.get("minLength") and "pattern" not in form


def _only(form: Form, *keywords: str) -> dict[str, Any]:
    return {keyword: form[keyword] for keyword in keywords if keyword in form}
