"""Tool calls: free text until the model opens a call, and then JSON that is held to the tools' schemas."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Any

from llmkit.core.constraint import Constraint, Logits
from llmkit.core.engine.constraints.schema_text import without_dialect
from llmkit.core.errors import IncompleteOutputError
from llmkit.core.native.tokenizer import Tokenizer
from llmkit.core.request import Tool, ToolCall

_CLOSER = re.compile(r"\s*(?:</tool_call>|<tool_call\|>|<\|tool_call_end\|>)?\s*")


def call_schema(tools: Sequence[Tool]) -> dict[str, Any]:
    def one(number: int, tool: Tool) -> dict[str, Any]:
        arguments = {"type": "object", **_rebased(tool.parameters, f"#/anyOf/{number}/properties/arguments")}
        properties = {"name": {"const": tool.name}, "arguments": arguments}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

    return {"anyOf": [one(number, tool) for number, tool in enumerate(tools)]}


def _rebased(schema: Any, root: str) -> Any:
    """A tool's references point into its own schema, which now lies inside another."""
    if isinstance(schema, list):
        return [_rebased(item, root) for item in schema]
    if not isinstance(schema, Mapping):
        return schema
    rebased = {key: _rebased(value, root) for key, value in without_dialect(schema).items()}
    reference = schema.get("$ref")
    if isinstance(reference, str) and reference.startswith("#"):
        rebased["$ref"] = root + reference.removeprefix("#")
    return rebased


def parse_calls(text: str, opener: str, validated: Callable[[str], Any]) -> tuple[str, tuple[ToolCall, ...]]:
    """The reply without its calls, and the calls."""
    prose, calls = "", list[ToolCall]()
    while opener in text:
        before, _, text = text.partition(opener)
        text = text.lstrip()
        try:
            end = json.JSONDecoder().raw_decode(text)[1]
        except ValueError as error:
            raise IncompleteOutputError(
                "a tool call was cut short; remove the stop strings, or raise max_tokens"
            ) from error
        call = validated(text[:end])
        calls.append(ToolCall(call["name"], call["arguments"], f"call{len(calls):05}"))
        prose, text = prose + before, _CLOSER.sub("", text[end:], count=1)
    return (prose + text).strip(), tuple(calls)


class ToolConstraint:
    def __init__(self, schema: Constraint, opener: str, tokenizer: Tokenizer, *, opened: bool) -> None:
        self._schema = schema
        self._opener = opener.encode()
        self._tokenizer = tokenizer
        self._end = min(tokenizer.end_tokens)
        self._call: Constraint | None = schema if opened else None
        self._recent = b""

    @property
    def binds(self) -> bool:
        return self._call is not None

    def fresh(self) -> "ToolConstraint":
        other = copy(self)
        if self._call:
            other._call = self._call.fresh()
        return other

    def allows(self, token: int) -> bool:
        if self._call:
            return self._call.allows(token)
        # A token that ran on past the opener would write the start of the call unchecked.
        _, _, after_opener = (self._recent + self._tokenizer.piece(token)).partition(self._opener)
        return not after_opener.strip()

    def mask(self, logits: Logits) -> None:
        if self._call:
            self._call.mask(logits)
        elif self._opener[:2] in self._recent:  # Only here can a token run from the opener on into the call.
            logits[[token for token in range(len(logits)) if not self.allows(token)]] = float("-inf")

    def accept(self, token: int) -> None:
        if self._call:
            self._call.accept(token)
            if self._call.allows(self._end):  # The call's JSON is complete, so free text resumes.
                self._call = None
            return
        self._recent = self._recent[-len(self._opener) :] + self._tokenizer.piece(token)
        if self._opener in self._recent:
            self._call, self._recent = self._schema.fresh(), b""

    def forced_tokens(self) -> list[int]:
        return self._call.forced_tokens() if self._call else []

    def likely_tokens(self, most: int) -> list[int]:
        return []
