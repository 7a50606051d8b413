"""The steps of extraction: cut the text into windows, have the model write a draft for each, find the drafts' values in
the text, and merge them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from llmkit.core.engine.constraints.limits import checked_schema
from llmkit.core.engine.constraints.schema import JsonSchema
from llmkit.core.engine.constraints.schema_text import as_json, rebased, unwrapped
from llmkit.core.engine.engine import Engine
from llmkit.core.engine.quoting.draft import draft_schema
from llmkit.core.engine.quoting.forms import allows_null, forms, kind, members
from llmkit.core.engine.quoting.grounding import Grounding
from llmkit.core.engine.quoting.values import Tree, Value, leaves, places, with_data
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.few_shot import FewShot, piece_tokens
from llmkit.core.jobs.fields.merge import disputed_excerpts, merged
from llmkit.core.jobs.fields.outline import fields, has_lists
from llmkit.core.jobs.fields.prompt import FieldsPrompt
from llmkit.core.jobs.job import Steps, gather
from llmkit.core.language.dates import DateOrder
from llmkit.core.language.locate import Source, Span
from llmkit.core.language.windows import Window, windows
from llmkit.core.request import Completion, RequestOptions, Score, joined

# The prompt's examples are objects, so any other schema is asked for as the one field of an object.
_ONLY_FIELD = "answer"
_LANGUAGE_CHARACTERS = 400
# Below this log-probability of English, about one in ten, the model is sure that a text is in another language.
_SURELY_FOREIGN = -2.3


class Extraction:
    def __init__(
        self,
        instruction: str,
        examples: Iterable[tuple[str, Any]],
        options: RequestOptions,
        *,
        quote: bool,
        date_order: DateOrder | None,
    ) -> None:
        self._quote, self._date_order = quote, date_order
        self._schema = JsonSchema(checked_schema(as_json(unwrapped(options["schema"]))))
        asked = self._schema.value
        self._is_wrapped = not all(kind(form) == "object" and members(form) for form in forms(asked, asked))
        if self._is_wrapped:
            inner = rebased(asked, f"#/properties/{_ONLY_FIELD}")
            asked = {"properties": {_ONLY_FIELD: inner}, "required": [_ONLY_FIELD]}
            examples = [(text, {_ONLY_FIELD: data}) for text, data in examples]
        draft_options: RequestOptions = {**options, "schema": draft_schema(asked, quote=quote)}
        self._prompt = FieldsPrompt(instruction, asked, list(examples), draft_options)
        self._fields, self._has_lists = fields(asked), has_lists(asked)

    @cached_property
    def is_wanted(self) -> bool:
        """Whether the schema is one to fill from the text. Under any other the model writes freely."""
        return self._quote or any(
            field.is_optional or allows_null(field.forms) or "date" in map(kind, field.forms) for field in self._fields
        )

    def steps(self, engine: Engine, document: Document, part: Window) -> Steps[Completion]:
        """`part` is all of the document, or one of its pieces."""
        replies: list[Completion] = []
        source = Source(part.text, date_order=self._date_order)
        tree = yield from self._read(engine, source, part.text, replies)
        whole = with_data(joined(replies), tree, self._schema)
        if not self._quote:
            return whole
        return replace(whole, places=places(tree, document.text, part.start, document.page_at))

    def windows(self, engine: Engine, text: str) -> list[Window]:
        """One, unless the text and its reply would not fit the context."""
        empty = self._prompt.request("x\n" * 3)
        # A list can take twice as many tokens as the text that it comes from.
        copies = 3 if self._has_lists and not empty.sampling.max_tokens else 1
        reply = min(empty.reply_room, engine.params.max_ctx_size // 4)
        limit = piece_tokens(engine, empty, reply=reply, copies=copies)
        return list(windows(text, limit, engine.tokenizer.count)) or [Window(0, text)]

    def _read(self, engine: Engine, source: Source, text: str, replies: list[Completion]) -> Steps[Tree]:
        """`text` is the source's, or excerpts of it."""
        parts = self.windows(engine, text)
        drafts = yield from gather(self._draft(part.text) for part in parts)
        replies += drafts
        trees = self._grounded(source, parts, drafts)
        if any(value.is_open_date for tree in trees for _, value in leaves(tree)) and (yield from _is_foreign(text)):
            source = Source(source.text, is_foreign=True)
            trees = self._grounded(source, parts, drafts)
        if len(trees) == 1:
            return trees[0]
        # Each window gives its best candidate for a field, so the model gets to see the candidates side by side.
        verdict: Tree = Value()
        if 0 < len(excerpts := disputed_excerpts(trees, source.text)) < len(text) * 3 // 4:
            verdict = yield from self._read(engine, source, excerpts, replies)
        return merged(trees, verdict)

    def _draft(self, text: str) -> Steps[Completion]:
        completions: list[Completion] = yield [self._prompt.request(text)]
        return completions[0]

    def _grounded(self, source: Source, parts: Sequence[Window], drafts: Sequence[Completion]) -> list[Tree]:
        trees = []
        for part, draft in zip(parts, drafts, strict=True):
            grounding = Grounding(self._schema, source, self._quote, Span(part.start, part.start + len(part.text)))
            trees.append(grounding.tree(draft.data[_ONLY_FIELD] if self._is_wrapped else draft.data))
        return trees


def _is_foreign(text: str) -> Steps[bool]:
    """The word lists know only some languages, and need a sentence or two."""
    sample = " ".join(text[:_LANGUAGE_CHARACTERS].split())
    scores: list[list[Score]] = yield [FewShot.load("english_or_not").score(sample, [" English"])]
    return scores[0][0].logprob < _SURELY_FOREIGN
