"""The prompt for fields: worked examples with other fields, then examples with the user's own, and then the record."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from llmkit import prompts
from llmkit.core.engine.constraints.schema_text import as_json
from llmkit.core.jobs.fields.outline import as_written, has_lists, outline
from llmkit.core.request import Message, Request, RequestOptions

_MOST_SHORT_CHARACTERS, _MOST_SHORT_LINES = 300, 2


@dataclass(frozen=True)
class FieldsPrompt:
    instruction: str
    schema: Any
    """That of an object."""
    examples: Sequence[tuple[str, Any]]
    options: RequestOptions

    def request(self, text: str) -> Request:
        """A short record follows its question, which is then computed once for all records. A document is followed by
        the question, since a small model would have lost sight of it by the end."""
        if len(text) > _MOST_SHORT_CHARACTERS or len(text.strip().splitlines()) > _MOST_SHORT_LINES:
            turns = [*_document_example(), *self._as_turns(self.examples)]
            last = f" {text.strip()}\n\n{self._question}"
        else:
            turns, last = self._before_short_record, f" {text.strip()}"
        if self.options.get("raw"):
            shown = "".join(turn.content + ("\n" if turn.role == "user" else "\n\n") for turn in turns)
            return Request(f"{last}\n", preamble=f"{shown}Text:", **self.options)
        return Request([*turns, Message("user", last)], preamble="Text:", **self.options)

    @cached_property
    def _question(self) -> str:
        return _question(self.instruction, outline(self.schema))

    @cached_property
    def _before_short_record(self) -> list[Message]:
        own = self._as_turns(self.examples or [(_words()["empty_text"], {})])
        # Only the example of a document shows a list.
        return [*(_document_example() if has_lists(self.schema) else []), *_short_examples(), *own]

    def _as_turns(self, examples: Sequence[tuple[str, Any]]) -> list[Message]:
        replies = [(text, as_json(as_written(data, self.schema, self.schema))) for text, data in examples]
        return _turns(self._question, replies)


@cache
def _words() -> Mapping[str, Any]:
    return tomllib.loads(prompts.load("fields.toml"))


def _short_examples() -> list[Message]:
    shown = _words()["short"]
    return _turns(_question(shown["instruction"], shown["fields"]), shown["examples"])


def _document_example() -> list[Message]:
    shown = _words()["document"]
    ((text, reply),) = shown["examples"]
    question = _question(shown["instruction"], shown["fields"])
    return [Message("user", f"Text: {text}\n\n{question}"), Message("assistant", reply)]


def _question(instruction: str, fields: str) -> str:
    return f"{instruction}\nFields:\n{fields}{_words()['rule']}".lstrip()


def _turns(question: str, examples: Sequence[Sequence[str]]) -> list[Message]:
    turns: list[Message] = []
    for text, reply in examples:
        head = "" if turns else f"{question}\n\n"
        turns += [Message("user", f"{head}Text: {text}"), Message("assistant", reply)]
    return turns
