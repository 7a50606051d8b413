"""What a benchmark is made of."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Generic, TypeVar

import llmkit
from benchmarks.quality.figures import Figures
from benchmarks.quality.ordinary_prompt import OrdinaryPrompt
from corpora.clones import Clones

Row = TypeVar("Row")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Trial:
    """The model that is tried, and the data to try it on."""

    engine: llmkit.Engine
    clones: Clones

    def results(self, job: llmkit.Job[Result], texts: Iterable[str | llmkit.Document]) -> list[Result | None]:
        """None stands for a row that failed. It is still scored, or else a job would gain by failing on hard rows."""
        outcomes = list(job.run_many(self.engine, texts))
        if errors := [outcome for outcome in outcomes if isinstance(outcome, llmkit.LlmkitError)]:
            print(f"{len(errors)} of {len(outcomes)} rows failed; the first: {errors[0]}", file=sys.stderr)
        return [None if isinstance(outcome, llmkit.LlmkitError) else outcome for outcome in outcomes]

    def plain_answers(self, question: str, kind: dict[str, object], texts: Iterable[str]) -> list[object]:
        """An ordinary prompt: the question, and a schema that holds the answer to its kind."""
        job = OrdinaryPrompt(question, schema=object_with({"answer": kind}))
        return [reply.data["answer"] if reply else None for reply in self.results(job, texts)]


@dataclass(frozen=True)
class Benchmark(Generic[Row]):
    name: str
    job: str
    data: str
    _: KW_ONLY
    sample: Callable[[Clones, int], Sequence[Row]]
    rows: int
    """The default is small enough for two cores."""
    measure: Callable[[Trial, Sequence[Row]], Figures]
    plain: Callable[[Trial, Sequence[Row]], Figures] | None = None
    """Measures an ordinary prompt in place of the job."""
    plain_share: float = 0.5
    """The share of the rows that the ordinary prompt gets."""


def object_with(properties: dict[str, dict[str, object]]) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties)}
