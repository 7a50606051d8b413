"""One instruction, applied to each input."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack, get_args

from llmkit.core.engine.constraints.schema_text import as_json, properties, schema_note, unwrapped
from llmkit.core.engine.engine import Engine
from llmkit.core.errors import InputError, InputTooLongError, UnfitError, UsageError
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.few_shot import cutter
from llmkit.core.jobs.job import Job, Steps, gather
from llmkit.core.language.dates import DateOrder
from llmkit.core.language.windows import Window
from llmkit.core.request import Completion, Message, Request, RequestOptions, joined

if TYPE_CHECKING:
    from llmkit.core.jobs.fields.extraction import Extraction
    from llmkit.core.jobs.fields.label_lists import LabelLists

_PIECE_TOKENS = 1024


class Run(Job[Completion]):
    def __init__(
        self,
        instruction: str = "",
        *,
        chunk: bool = False,
        quote: bool = False,
        date_order: DateOrder | None = None,
        examples: Iterable[tuple[str, Any]] = (),
        **options: Unpack[RequestOptions],
    ) -> None:
        """With `chunk`, the instruction is applied to each piece of an input, and the replies are joined.

        With `quote`, the schema's free strings and numbers are the input's own. `date_order` is for an input whose own
        dates show none. Each example is a text and its reply, or with a schema its data.
        """
        self.instruction = instruction
        self.chunk = chunk
        self.quote = quote
        self.date_order = date_order
        self.examples = list(examples)
        self.options = options
        self._schema = options.get("schema")
        if quote and self._schema is None:
            raise UsageError("--quote holds a schema's values to the text; give a --schema too")
        if date_order not in (None, *get_args(DateOrder)):
            raise UsageError(f"the order of dates is {date_order!r}; give dmy, mdy or ymd")
        if self.examples and self._schema is not None:
            from llmkit.core.jobs.fields.examples import check_examples

            check_examples(self.examples, self._schema, quote=quote)

    def __getstate__(self) -> dict[str, Any]:
        """A cluster's nodes compile the schema for themselves."""
        return {name: value for name, value in vars(self).items() if name not in ("_extraction", "_label_lists")}

    def arguments(self) -> dict[str, Any]:
        own = {"instruction": self.instruction, "chunk": self.chunk, "quote": self.quote, "examples": self.examples}
        return {**own, "date_order": self.date_order, **self.options}

    @property
    def fields(self) -> list[str]:
        """The names of the schema's top-level properties."""
        return list(properties(self._schema))

    def request(self, text: str) -> Request:
        """For a reply that the model writes freely. All that is the same for every text comes first, where it is
        computed once."""
        is_raw = self.options.get("raw", False)
        if self.examples and is_raw:
            return self._as_list(text)
        if self.examples or (self._schema is not None and text.strip() and not is_raw):
            return self._as_chat(text)
        request = Request(self.prompt(text), **self.options)
        # Whoever writes a raw prompt writes its control tokens too. A record that is put into it has none.
        if is_raw and "trusted" not in self.options:
            return replace(request, trusted=len(self.instruction.rstrip()))
        return request

    def prompt(self, text: str) -> str:
        """The instruction, a blank line, and the text."""
        parts = [part for part in (self.instruction, text) if part.strip()]
        if not parts:
            raise InputError("the prompt is empty; give it as an argument, or pipe it in")
        return "\n\n".join(parts)

    def steps(self, engine: Engine, document: Document) -> Steps[Completion]:
        if not self.chunk:
            return (yield from self._reply(engine, document, Window(0, document.text)))
        pieces, start = [], 0
        for piece in self.pieces(engine, document.text):
            start = document.text.index(piece, start)
            pieces.append(Window(start, piece))
            start += len(piece)
        parts = yield from gather(self._reply(engine, document, piece) for piece in pieces)
        return _as_one_reply(parts, is_structured=self._schema is not None)

    def pieces(self, engine: Engine, text: str) -> list[str]:
        """With no limit on the reply, each piece leaves room for one of twice its length."""
        self.prompt(text)  # Refuses an empty prompt before the model is loaded.
        empty = self.request("x")
        reply = empty.sampling.max_tokens or 0
        cut = cutter(engine, empty, most=_PIECE_TOKENS, reply=reply, copies=1 if reply else 3)
        return list(filter(str.strip, cut(text))) or [""]

    def _reply(self, engine: Engine, document: Document, part: Window) -> Steps[Completion]:
        reply = yield from self._written(engine, document, part)
        # Examples and a thought say more about what is meant than a label by itself does.
        is_guided = self.examples or self.options.get("think") or self.options.get("raw")
        if self._schema is None or is_guided or not part.text.strip():
            return reply
        return (yield from self._label_lists.judged(engine, part.text.strip(), reply))

    def _written(self, engine: Engine, document: Document, part: Window) -> Steps[Completion]:
        notes = []
        if self._extracts(engine, part.text):
            try:
                return (yield from self._extraction.steps(engine, document, part))
            except UnfitError as error:
                if self.quote:
                    raise
                notes.append(f"{error.cause}, so the model chose what fits")
        completions: list[Completion] = yield [self.request(part.text)]
        return replace(completions[0], notes=tuple(notes))

    def _extracts(self, engine: Engine, text: str) -> bool:
        if self.quote or self._schema is None or not text.strip() or self.options.get("raw"):
            return self.quote
        if self._extraction.is_wanted:
            return True
        # Only extraction can read a text in windows.
        request, size = self.request(text), engine.params.max_ctx_size
        with suppress(InputTooLongError):
            return len(engine.encode(request)) + min(request.reply_room, size // 8) > size
        return True

    @cached_property
    def _extraction(self) -> "Extraction":
        from llmkit.core.jobs.fields.extraction import Extraction  # Its libraries would slow the start of a plain run.

        return Extraction(self.instruction, self.examples, self.options, quote=self.quote, date_order=self.date_order)

    @cached_property
    def _label_lists(self) -> "LabelLists":
        from llmkit.core.jobs.fields.label_lists import LabelLists

        return LabelLists(self.instruction, unwrapped(self._schema))

    def _as_chat(self, text: str) -> Request:
        """The examples are earlier turns, and the first turn begins with the instruction."""
        head = "".join(f"{part}\n\n" for part in (self.instruction, self._schema_note) if part.strip())
        turns = []
        for example, reply in self._replies:
            turns += [Message("user", f"{head}Text: {example}"), Message("assistant", reply)]
            head = ""
        return Request([*turns, Message("user", text)], preamble=f"{head}Text: ", **self.options)

    def _as_list(self, text: str) -> Request:
        """A model without a chat template is given a list of examples to go on with."""
        head = "\n\n".join(filter(None, [self.instruction or "Go on with the list.", self._schema_note]))
        # A marker in a preamble is a control token only if the prompt after it is trusted, so the blank line is.
        gap = "\n\n"
        request = replace(Request(gap, preamble=head, **self.options), trusted=self.options.get("trusted", len(gap)))
        shown = "".join(f"Text: {example}\n{reply}\n\n" for example, reply in self._replies)
        return replace(request, examples=f"{shown}Text:", reply_start=f" {text}\n{request.reply_start}")

    @property
    def _schema_note(self) -> str:
        return "" if self._schema is None else schema_note(self._schema)

    @cached_property
    def _replies(self) -> list[tuple[str, str]]:
        """Each example, with its reply as the model is to write it."""
        if self._schema is None:
            return [(text, str(reply)) for text, reply in self.examples]
        from llmkit.core.jobs.fields.outline import as_written

        schema = unwrapped(self._schema)
        return [(text, as_json(as_written(data, schema, schema, with_gaps=False))) for text, data in self.examples]


def _as_one_reply(parts: list[Completion], *, is_structured: bool) -> Completion:
    whole = joined(parts)
    return Completion(
        text=("\n" if is_structured else "\n\n").join(part.text.strip() for part in parts),
        finish_reason=whole.finish_reason,
        prompt_tokens=whole.prompt_tokens,
        cached_tokens=whole.cached_tokens,
        generated_tokens=whole.generated_tokens,
        data=[part.data for part in parts] if is_structured else None,
        places=tuple(
            replace(place, field=f"[{at}].{place.field}") for at, part in enumerate(parts) for place in part.places
        ),
        notes=tuple(note for part in parts for note in part.notes),
    )
