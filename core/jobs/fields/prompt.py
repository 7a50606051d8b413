"""The prompt for fields: worked examples with other fields, then examples with the user's own, and then the record."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from llmkit import prompts
from llmkit.core.engine.constraints.schema_text import as_json
from llmkit.core.jobs.fields.outline import as_written, outline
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
        the question again, since a small model has lost sight of it by the end."""
        is_document = len(text) > _MOST_SHORT_CHARACTERS or len(text.strip().splitlines()) > _MOST_SHORT_LINES
        turns = [*_worked_examples(is_document), *self._own_examples]
        last = f" {text.strip()}\n\n{self._question}" if is_document else f" {text.strip()}"
        if self.options.get("raw"):
            shown = "".join(turn.content + ("\n" if turn.role == "user" else "\n\n") for turn in turns)
            return Request(f"{last}\n", preamble=f"{shown}Text:", **self.options)
        return Request([*turns, Message("user", last)], preamble="Text:", **self.options)

    @cached_property
    def _question(self) -> str:
        return _question(self.instruction, outline(self.schema))

    @cached_property
    def _own_examples(self) -> list[Message]:
        examples = self.examples or [(_words()["empty_text"], {})]
        replies = [(text, as_json(as_written(data, self.schema, self.schema))) for text, data in examples]
        return _turns(self._question, replies)


@cache
def _words() -> Mapping[str, Any]:
    return tomllib.loads(prompts.load("fields.toml"))


def _worked_examples(is_document: bool) -> list[Message]:
    shown = _words()["document" if is_document else "short"]
    question = _question(shown["instruction"], shown["fields"])
    if not is_document:
        return _turns(question, shown["examples"])
    ((text, reply),) = shown["examples"]
    return [Message("user", f"Text: {text}\n\n{question}"), Message("assistant", reply)]


def _question(instruction: str, fields: str) -> str:
    return f"{instruction}\nFields:\n{fields}{_words()['rule']}".lstrip()


def _turns(question: str, examples: Sequence[Sequence[str]]) -> list[Message]:
    turns: list[Message] = []
    for text, reply in examples:
        head = "" if turns else f"{question}\n\n"
        turns += [Message("user", f"{head}Text: {text}"), Message("assistant", reply)]
    return turns
