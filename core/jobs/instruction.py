"""One instruction, applied to each input."""

from typing import Unpack

from llmkit.core.engine.engine import Engine
from llmkit.core.errors import InputError
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.few_shot import cutter
from llmkit.core.jobs.job import Job, Steps, gather
from llmkit.core.request import Completion, FinishReason, Request, RequestOptions

_PIECE_TOKENS = 1024


class Run(Job[Completion]):
    def __init__(self, instruction: str = "", *, chunk: bool = False, **options: Unpack[RequestOptions]) -> None:
        """With `chunk`, the instruction is applied to each piece of an input, and the replies are joined."""
        self.instruction = instruction
        self.chunk = chunk
        self.options = options

    def prompt(self, text: str) -> str:
        """The instruction, a blank line, and the text."""
        parts = [part for part in (self.instruction, text) if part.strip()]
        if not parts:
            raise InputError("the prompt is empty; give it as an argument, or pipe it in")
        return "\n\n".join(parts)

    def steps(self, engine: Engine, document: Document) -> Steps[Completion]:
        if not self.chunk:
            return (yield from self._reply(document.text))
        parts = yield from gather(map(self._reply, self.pieces(engine, document.text)))
        structured = self.options.get("schema") is not None
        return Completion(
            text=("\n" if structured else "\n\n").join(part.text.strip() for part in parts),
            finish_reason=_finish_reason(parts),
            prompt_tokens=sum(part.prompt_tokens for part in parts),
            cached_tokens=sum(part.cached_tokens for part in parts),
            generated_tokens=sum(part.generated_tokens for part in parts),
            data=[part.data for part in parts] if structured else None,
        )

    def pieces(self, engine: Engine, text: str) -> list[str]:
        """With no limit on the reply, each piece leaves room for one of twice its length."""
        self.prompt(text)  # Refuses an empty prompt before the model is loaded.
        empty = Request(self.prompt("x"), **self.options)
        reply = empty.sampling.max_tokens or 0
        cut = cutter(engine, empty, most=_PIECE_TOKENS, reply=reply, copies=1 if reply else 3)
        return list(filter(str.strip, cut(text))) or [""]

    def _reply(self, text: str) -> Steps[Completion]:
        completions: list[Completion] = yield [Request(self.prompt(text), **self.options)]
        return completions[0]


def _finish_reason(parts: list[Completion]) -> FinishReason:
    """A joined reply was cut short if any of its parts was."""
    reasons = [part.finish_reason for part in parts]
    if "context_full" in reasons:
        return "context_full"
    if "max_tokens" in reasons:
        return "max_tokens"
    return reasons[0]
