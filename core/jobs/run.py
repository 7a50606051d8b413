"""One instruction, applied to each input."""

from typing import Unpack

from llmkit.core.engine.engine import Engine
from llmkit.core.errors import InputError
from llmkit.core.jobs.job import Job, Steps
from llmkit.core.request import Completion, Request, RequestOptions


class Run(Job[Completion]):
    def __init__(self, instruction: str = "", **options: Unpack[RequestOptions]) -> None:
        self.instruction = instruction
        self.options = options

    def prompt(self, text: str) -> str:
        """The instruction, a blank line, and the text."""
        parts = [part for part in (self.instruction, text) if part.strip()]
        if not parts:
            raise InputError("the prompt is empty; give it as an argument, or pipe it in")
        return "\n\n".join(parts)

    def steps(self, engine: Engine, text: str) -> Steps[Completion]:
        completions: list[Completion] = yield [Request(self.prompt(text), **self.options)]
        return completions[0]
