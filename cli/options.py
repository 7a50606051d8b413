"""The options that several commands share."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import llmkit
from llmkit.cli import output
from llmkit.cli.progress import transfer_bar

MODEL_HELP = "A GGUF file, a catalogue name or a Hub repo; the last two may end in :QUANT."
Offline = Annotated[bool, Option("--offline", help="Never download a model.")]


@dataclass(frozen=True)
class Reporting:
    json: Annotated[bool, Option("--json", help="Print one JSON object a line.")] = False
    quiet: Annotated[bool, Option("--quiet", "-q", help="Leave out progress and notices.")] = False

    def __post_init__(self) -> None:
        output.show_notices(not self.quiet)


@dataclass(frozen=True)
class Overrides:
    ctx: Annotated[int | None, Option(min=2, metavar="TOKENS", help="A context size, which then never grows.")] = None
    threads: Annotated[int | None, Option(min=1, metavar="N", help="CPU threads.")] = None
    parallel: Annotated[int | None, Option(min=1, metavar="N", help="Inputs computed at once.")] = None
    gpu_layers: Annotated[int | None, Option(min=0, metavar="N", help="Layers on the GPU.")] = None
    mode: Annotated[llmkit.Mode | None, Option(help="What the planner favours.")] = None
    batch: Annotated[int | None, Option(min=1, metavar="TOKENS", help="Tokens in one step.")] = None
    ubatch: Annotated[int | None, Option(min=1, metavar="TOKENS", help="Tokens computed at once.")] = None
    flash_attn: Annotated[bool | None, Option("--flash-attn/--no-flash-attn", help="Flash attention.")] = None
    cache_type_k: Annotated[llmkit.CacheType | None, Option(metavar="TYPE", help="f16, q8_0, q4_0 and so on.")] = None
    cache_type_v: Annotated[llmkit.CacheType | None, Option(metavar="TYPE", help="The same, for values.")] = None

    def engine_options(self) -> llmkit.EngineOptions:
        return llmkit.EngineOptions(**{field.name: getattr(self, field.name) for field in fields(Overrides)})


@dataclass(frozen=True)
class _ModelName:
    model: Annotated[str | None, Option("--model", "-m", metavar="MODEL", help=MODEL_HELP)] = None
    offline: Offline = False
    chat_template: Annotated[Path | None, Option(metavar="FILE", help="A Jinja template to replace the model's.")] = (
        None
    )


@dataclass(frozen=True)
class ModelChoice(Overrides, _ModelName):
    @contextmanager
    def engine(self, reporting: Reporting, *, one_request: bool = False) -> Iterator["llmkit.Engine"]:
        """The engine, which loads its model when it is first used."""
        options = self.engine_options()
        if one_request:
            options = replace(options, parallel=options.parallel or 1)
        template = llmkit.read_text(self.chat_template) if self.chat_template else None
        if template is not None and not template.strip():
            raise llmkit.UsageError(f"{self.chat_template} is empty; give --chat-template a Jinja template")
        with (
            transfer_bar(reporting.quiet) as show,
            llmkit.Engine(
                self.model, options, offline=self.offline, chat_template=template, on_progress=show
            ) as engine,
        ):
            yield engine


@dataclass(frozen=True)
class SamplingChoice:
    max_tokens: Annotated[int | None, Option(min=1, metavar="N", help="End the reply after this many tokens.")] = None
    temperature: Annotated[float | None, Option(min=0, metavar="T", help="0 always takes the likeliest token.")] = None
    top_k: Annotated[int | None, Option(min=0, metavar="K", help="Sample among the K likeliest; 0 is all.")] = None
    top_p: Annotated[float | None, Option(min=0, max=1, metavar="P", help="Sample within this probability.")] = None
    min_p: Annotated[float | None, Option(min=0, max=1, metavar="P", help="Skip tokens under P times the best.")] = None
    repeat_penalty: Annotated[float | None, Option(metavar="R", help="Above 1, recent tokens are less likely.")] = None
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1, metavar="N", help="Repeat a sampled reply.")] = None
    stop: Annotated[list[str] | None, Option(metavar="TEXT", help="End the reply before this text. Repeatable.")] = None

    def __post_init__(self) -> None:
        for name, value in self._given().items():
            if isinstance(value, float) and not math.isfinite(value):
                raise llmkit.UsageError(f"--{name.replace('_', '-')} is {value}; give a finite number")
        if self.repeat_penalty is not None and self.repeat_penalty <= 0:
            raise llmkit.UsageError(f"--repeat-penalty is {self.repeat_penalty}; give a number above 0, such as 1.1")
        if "" in (self.stop or []):
            raise llmkit.UsageError("--stop is empty; give the text to stop at")

    def sampling(self, defaults: "llmkit.Sampling | None" = None) -> "llmkit.Sampling":
        return replace(defaults or llmkit.Sampling(), **self._given())

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}
