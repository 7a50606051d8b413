"""One model in memory with its plan and scheduler, and how a request becomes work for that scheduler."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from llmkit.core.constraint import Constraint
from llmkit.core.engine.generation import Generation
from llmkit.core.engine.prompt import EncodedPrompt, PromptEncoder, too_long
from llmkit.core.engine.scheduler import Scheduler
from llmkit.core.engine.scoring import Scoring
from llmkit.core.errors import ModelError, UsageError
from llmkit.core.native.context import Context
from llmkit.core.native.model import Model
from llmkit.core.native.sampler import Grammar
from llmkit.core.notices import log
from llmkit.core.plan.header import read_header
from llmkit.core.plan.machine import probe_machine
from llmkit.core.plan.options import EngineOptions
from llmkit.core.plan.planner import make_plan
from llmkit.core.request import Completion, Request, ScoreRequest

if TYPE_CHECKING:
    from llmkit.core.engine.schema import JsonSchema

_REPLY_ROOM = 1024  # What a long input leaves for a reply of unstated length, if the context can grow.


class LoadedModel:
    def __init__(self, path: Path, options: EngineOptions, chat_template: str | None) -> None:
        header = read_header(path)
        if header.metadata.get(f"{header.architecture}.attention.causal") is False or not header.vocabulary_size:
            raise ModelError(
                f"{path} is a '{header.architecture}' model, which cannot write text; choose a language model"
            )
        plan = make_plan(header, probe_machine(), options)
        for warning in plan.warnings:
            log.warning("%s", warning.message)
        self.params = plan.params
        self.model = Model(path, self.params)
        self.context = Context(self.model, self.params)
        self.scheduler = Scheduler(self.context, self.params)
        self.encoder = PromptEncoder(self.model.tokenizer, header, chat_template, self.params.max_ctx_size)
        self._grammar = lru_cache(maxsize=16)(self._parse_grammar)
        self._schema = lru_cache(maxsize=16)(self._compile_schema)

    def generation(self, request: Request) -> tuple[Generation, Callable[[], Completion]]:
        """The sequence to schedule, and the function that gives its validated result."""
        if request.grammar is not None and request.schema is not None:
            raise UsageError("a request takes a grammar or a schema, not both; leave one out")
        schema, constraint = None, request.constraint
        if request.schema is not None:
            schema, constraint = self._schema(_as_json(request.schema))
        elif request.grammar is not None:
            constraint = self._grammar(request.grammar)
        prompt = self.encode(request)
        context_size = self._context_size(len(prompt.tokens) + 1, room=request.sampling.max_tokens or _REPLY_ROOM)
        generation = Generation(prompt, context_size, request.sampling, self.model.tokenizer, constraint)

        def result() -> Completion:
            completion = generation.completion()
            if schema is None or completion.finish_reason == "cancelled":
                return completion
            return replace(completion, data=schema.parse(completion.text))

        return generation, result

    def encode(self, request: Request | ScoreRequest) -> EncodedPrompt:
        if isinstance(request, ScoreRequest):
            return self.encoder.encode(request)
        note = "" if request.schema is None else self._schema(_as_json(request.schema))[0].instruction
        constrained = (request.schema, request.grammar, request.constraint) != (None, None, None)
        return self.encoder.encode(request, think=request.think, constrained=constrained, note=note)

    def scoring(self, request: ScoreRequest) -> Scoring:
        prompt = self.encode(request)
        continuations = [
            self.encoder.encode_text(item) if isinstance(item, str) else self.encoder.checked_ids(item)
            for item in request.continuations
        ]
        needed = len(prompt.tokens) + max(map(len, continuations), default=0)
        return Scoring(prompt, self._context_size(needed, room=0), continuations)

    def close(self) -> None:
        self.context.close()
        self.model.close()

    def _context_size(self, needed: int, room: int) -> int:
        """The planned context, or a larger one if this request needs it and memory allows."""
        if needed > self.params.max_ctx_size:
            raise too_long(needed, self.params.max_ctx_size)
        size = self.params.ctx_size
        while size < min(needed + room, self.params.max_ctx_size):
            size *= 2
        return min(size, self.params.max_ctx_size)

    def _parse_grammar(self, source: str) -> Constraint:
        return Grammar.parse(source, self.model.tokenizer)

    def _compile_schema(self, source: str) -> tuple["JsonSchema", Constraint]:
        from llmkit.core.engine.guidance import SchemaConstraint
        from llmkit.core.engine.schema import JsonSchema

        schema = JsonSchema(source)
        return schema, SchemaConstraint.compile(schema.value, self._guidance_tokenizer)

    @cached_property
    def _guidance_tokenizer(self) -> Any:
        from llmkit.core.engine.guidance import guidance_tokenizer

        return guidance_tokenizer(self.model.tokenizer)


def _as_json(schema: object) -> str:
    try:
        return json.dumps(schema, default=dict, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"the schema is not plain JSON ({error}); correct it") from error
