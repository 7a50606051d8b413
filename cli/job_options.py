"""The options of `llmkit run` that say what to do. Each overrules the same key of a saved job."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import llmkit
from llmkit.cli.options import System


@dataclass(frozen=True)
class JobOptions:
    job: Annotated[str | None, Option(metavar="FILE|NAME", help="A saved job, in TOML. Flags overrule it.")] = None
    choices: Annotated[
        str | None, Option(metavar="A,B|FILE", help="Answer with one of these. A file has one a line.")
    ] = None
    multiple: Annotated[
        bool | None, Option("--multiple/--no-multiple", help="Answer with all of the choices that apply, or none.")
    ] = None
    schema: Annotated[str | None, Option(metavar="FILE|JSON", help="Hold the reply to a JSON Schema.")] = None
    quote: Annotated[
        bool | None, Option("--quote/--no-quote", help="Hold the schema's strings and numbers to the input's own.")
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option(help="How to read 05/06/27 where the input does not show it.")
    ] = None
    grammar: Annotated[Path | None, Option(metavar="FILE", help="Hold the reply to a GBNF grammar.")] = None
    examples: Annotated[
        Path | None, Option(metavar="FILE", help="JSON lines or a table, with text and its label, data or reply.")
    ] = None
    min_probability: Annotated[
        float | None, Option(min=0, max=1, metavar="P", help="A choice that is less likely is null.")
    ] = None
    system: System = None
    raw: Annotated[
        bool | None, Option("--raw/--no-raw", help="Continue the prompt as it is, without the chat template.")
    ] = None
    think: Annotated[
        bool | None, Option("--think/--no-think", help="Let a reasoning model think before it answers.")
    ] = None
    chunk: Annotated[
        bool | None, Option("--chunk/--no-chunk", help="Apply the prompt to each piece of a long input.")
    ] = None

    def over_saved_job(self, prompt: str, sampling: Mapping[str, Any], template: str | None) -> "llmkit.SavedJob":
        saved = llmkit.SavedJob.load(self.job) if self.job else llmkit.SavedJob()
        if self.schema is None and (self.choices is not None or self.grammar):
            saved = replace(saved, quote=False)
        if self.schema is not None or self.grammar:
            saved = replace(saved, multiple=False)
        if (self.choices, self.schema, self.grammar) != (None, None, None):
            saved = replace(saved, choices=None, schema=None, grammar=None)
        flags: dict[str, Any] = {
            **{name: value for name, value in vars(self).items() if name != "job"},
            "choices": self._choices(),
            "schema": self._schema(),
            "instruction": prompt or None,
            "template": template,
            "sampling": {**saved.sampling, **sampling},
        }
        return replace(saved, **{name: value for name, value in flags.items() if value is not None})

    def _choices(self) -> list[str] | Path | None:
        if self.choices is None:
            return None
        # One choice alone would be no choice, so what has no comma and looks like a path is a file.
        looks_like_path = "," not in self.choices and ("." in self.choices or os.sep in self.choices)
        return Path(self.choices) if looks_like_path or os.path.isfile(self.choices) else self.choices.split(",")

    def _schema(self) -> str | Path | None:
        if self.schema is None or self.schema.lstrip().startswith("{") or self.schema in ("true", "false"):
            return self.schema
        return Path(self.schema)
