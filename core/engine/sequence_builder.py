"""How a request becomes work for the scheduler, and that work a validated result."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from llmkit import grammars, prompts
from llmkit.core.constraint import Constraint
from llmkit.core.engine.constraints.limits import checked_grammar, checked_schema
from llmkit.core.engine.constraints.tools import ToolConstraint, call_schema, parse_calls
from llmkit.core.engine.generation import Generation
from llmkit.core.engine.prompt.encoder import EncodedPrompt, PromptEncoder, too_long
from llmkit.core.engine.scoring import Scoring
from llmkit.core.engine.sequence import Sequence
from llmkit.core.errors import UsageError
from llmkit.core.native.grammar import Grammar
from llmkit.core.native.tokenizer import Tokenizer
from llmkit.core.plan.params import Params
from llmkit.core.request import Completion, Request, ScoreRequest

if TYPE_CHECKING:
    from llmkit.core.engine.constraints.schema import JsonSchema

_TEXT_JOB_CELLS = 2048
_Finish = Callable[[Completion], Completion]


class Requests:
    def __init__(self, encoder: PromptEncoder, tokenizer: Tokenizer, params: Params) -> None:
        self.encoder = encoder
        self._tokenizer = tokenizer
        self._params = params
        self._grammar = lru_cache(maxsize=16)(self._compile_grammar)
        self._schema = lru_cache(maxsize=16)(self._compile_schema)

    def encode(self, request: Request | ScoreRequest) -> EncodedPrompt:
        if isinstance(request, ScoreRequest):
            return self.encoder.encode(request)
        note = "" if request.schema is None else _schema_note(request.schema)
        constrained = request.is_structured or request.constraint is not None
        return self.encoder.encode(request, think=request.think, constrained=constrained, note=note)

    def generation(self, request: Request) -> tuple[Generation, Callable[[], Completion]]:
        """The sequence to schedule, and the function that gives its validated result."""
        _require_one_shape(request)
        prompt = self.encode(request)
        context_size = self._context_size(len(prompt.tokens) + 1, room=request.reply_room)
        constraint, finish = self._shape(request)  # Last, since a schema too long to show is slow to compile.
        generation = Generation(prompt, context_size, request.sampling, self._tokenizer, constraint)

        self._bound_pool(request, [generation], len(prompt.tokens) + request.reply_room)

        def result() -> Completion:
            completion = generation.completion()
            return completion if completion.finish_reason == "cancelled" else finish(completion)

        return generation, result

    def scoring(self, request: ScoreRequest) -> Scoring:
        prompt = self.encode(request)
        continuations = [
            self.encoder.encode_text(item) if isinstance(item, str) else self.encoder.checked_ids(item)
            for item in request.continuations
        ]
        needed = len(prompt.tokens) + max(map(len, continuations), default=0)
        scoring = Scoring(prompt, self._context_size(needed, room=0), continuations)
        self._bound_pool(request, scoring.branches, needed)
        return scoring

    def _bound_pool(self, request: Request | ScoreRequest, sequences: list[Sequence], tokens: int) -> None:
        """A text job's pieces keep a CPU busy in a small pool, so a longer input need take no more memory."""
        is_bounded = isinstance(request, ScoreRequest) or request.sampling.max_tokens
        if request.examples and is_bounded and not self._params.gpu_layers:
            for sequence in sequences:
                sequence.pool_size = min(sequence.context_size, max(_TEXT_JOB_CELLS, tokens + 1))

    def _shape(self, request: Request) -> tuple[Constraint | None, _Finish]:
        if request.tools:
            return self._tool_shape(request)
        if request.schema is not None:
            schema, constraint = self._schema(_as_json(request.schema))
            return constraint, lambda completion: replace(completion, data=schema.parse(completion.text))
        return request.constraint if request.grammar is None else self._grammar(request.grammar), replace

    def _tool_shape(self, request: Request) -> tuple[Constraint, _Finish]:
        schema, constraint = self._schema(_as_json(call_schema(request.tools)))
        opener = self.encoder.template.call_opener

        def finish(completion: Completion) -> Completion:
            text, calls = parse_calls(opener * request.require_tool + completion.text, opener, schema.parse)
            return replace(completion, text=text, tool_calls=calls)

        return ToolConstraint(constraint, opener, self._tokenizer, opened=request.require_tool), finish

    def _context_size(self, needed: int, room: int) -> int:
        """The planned context, or a larger one if this request needs it and memory allows."""
        if needed > self._params.max_ctx_size:
            raise too_long(needed, self._params.max_ctx_size)
        size = self._params.ctx_size
        while size < min(needed + room, self._params.max_ctx_size):
            size *= 2
        return min(size, self._params.max_ctx_size)

    def _compile_grammar(self, source: str) -> Grammar:
        return Grammar.parse(checked_grammar(source), self._tokenizer, trusted=grammars.is_own(source))

    def _compile_schema(self, source: str) -> tuple["JsonSchema", Constraint]:
        from llmkit.core.engine.constraints.guidance import SchemaConstraint
        from llmkit.core.engine.constraints.schema import JsonSchema

        schema = JsonSchema(checked_schema(source))
        return schema, SchemaConstraint.compile(schema.value, self._guidance_tokenizer)

    @cached_property
    def _guidance_tokenizer(self) -> Any:
        from llmkit.core.engine.constraints.guidance import guidance_tokenizer

        return guidance_tokenizer(self._tokenizer)


def _require_one_shape(request: Request) -> None:
    if (request.grammar is not None) + (request.schema is not None) + bool(request.tools) > 1:
        raise UsageError("a request takes a grammar, a schema or tools, and only one of them; leave the others out")
    if (request.require_tool and not request.tools) or (request.tools and request.raw):
        raise UsageError("a tool call needs tools and the chat template; give tools, and leave out raw")


def _schema_note(schema: object) -> str:
    shown = {key: value for key, value in schema.items() if key != "$schema"} if isinstance(schema, Mapping) else schema
    return prompts.load("schema.txt").format(schema=checked_schema(_as_json(shown)))


def _as_json(schema: object) -> str:
    try:
        return json.dumps(schema, default=dict, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"the schema is not plain JSON ({error}); correct it") from error
