"""`llmkit filter`: keep the lines, rows or files that meet a condition."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import llmkit
from llmkit.cli import output
from llmkit.cli.expect import Comparison, watching
from llmkit.cli.records import Inputs
from llmkit.cli.results import Outcome, View
from llmkit.cli.run_options import JobBatch, JobInput
from llmkit.cli.sources import Sources

_ANSWERS = {"yes": ("true", "y", "1"), "no": ("false", "n", "0")}


def filter(
    *,
    words: Annotated[
        list[str] | None,
        Argument(metavar="CONDITION [PATH]...", help="What a text must do or be. Without paths, stdin's lines."),
    ] = None,
    invert: Annotated[bool, Option("--invert-match", "-v", help="Keep what does not meet the condition.")] = False,
    count: Annotated[bool, Option("--count", "-c", help="Print only how many are kept.")] = False,
    examples: Annotated[
        Path | None, Option(metavar="FILE", help="JSON lines or a table, with text and a label of yes or no.")
    ] = None,
    min_probability: Annotated[
        float | None, Option(min=0, max=1, metavar="P", help="How likely the condition must be: 0.5 by default.")
    ] = None,
    expect: Annotated[
        str | None, Option(metavar="FIELD", help="Compare with this field's yes or no, and report on stderr.")
    ] = None,
    job: Annotated[str | None, Option(metavar="FILE|NAME", help="A saved job, in TOML. Flags overrule it.")] = None,
    source: JobInput,
    batch: JobBatch,
) -> None:
    """Print the lines, rows or file names that meet a condition, as grep does with a pattern.

    \b
    Examples:
      llmkit filter "complains about the battery" < reviews.txt
      llmkit filter --csv --template '{subject}: {body:.300}' "asks for money back" tickets.csv
      llmkit filter "is an invoice" documents/
    """
    paths = list(words or ())
    saved = llmkit.SavedJob.load(job) if job else llmkit.SavedJob()
    if paths and not (saved.instruction and os.path.exists(paths[0])):
        saved = replace(saved, instruction=paths.pop(0))
    if os.path.isfile(saved.instruction):
        raise llmkit.UsageError(f"the condition is the file {saved.instruction}; give the condition before it")
    flags = {"examples": examples, "min_probability": min_probability, "template": source.template}
    saved = replace(saved, **{name: value for name, value in flags.items() if value is not None})  # type: ignore[arg-type]
    chosen, batch = saved.filter(), batch.with_defaults(saved)
    if count and (batch.json or batch.output_file):
        raise llmkit.UsageError("--count prints one number; leave out --json and --output")
    inputs = _inputs(source.with_defaults(saved), [*paths, *(source.files or ())], expect)
    comparison = Comparison(_ANSWERS, (text for text, _ in chosen.examples), _ANSWERS) if expect else None
    watched = watching(batch, comparison, len(chosen.examples), _as_answer)
    kept = _Kept(inputs, batch.output_file, only_counts=count)

    def shown(outcomes: Iterator[Outcome[llmkit.Verdict]]) -> Iterator[Outcome[llmkit.Verdict]]:
        for record, outcome in watched(outcomes):
            yield record, _opposite(outcome) if invert and isinstance(outcome, llmkit.Verdict) else outcome

    view: View[llmkit.Verdict] = View(
        lambda verdict: {"match": verdict.match, "probability": verdict.probability},
        lambda verdict: None,
        options={"--invert-match": repr(invert), "--json": repr(batch.json)},
        selected=kept.text,
    )
    try:
        batch.run(chosen, inputs, view, shown)
    except typer.Exit:  # Some inputs failed, and the count is that of the others.
        kept.print_count()
        raise
    kept.print_count()


class _Kept:
    """What is written for each input. A table's header waits for the first row that is kept."""

    def __init__(self, inputs: Inputs, file: Path | None, *, only_counts: bool) -> None:
        self._inputs, self._file, self._only_counts = inputs, file, only_counts
        self._count = 0

    def text(self, record: "llmkit.Record", verdict: "llmkit.Verdict") -> str:
        self._count += verdict.match
        if not verdict.match or self._only_counts:
            return ""
        if not self._inputs.form.by_line:
            return f"{record.id}\n"
        is_first = self._count == 1 and not (self._file and self._file.stat().st_size)
        # The output is encoded in the same way, so any bytes come out as they came in.
        return ((self._inputs.heading() if is_first else b"") + record.source).decode(errors="surrogateescape")

    def print_count(self) -> None:
        if self._only_counts:
            output.write_line(str(self._count))


def _inputs(source: JobInput, paths: list[str], expect: str | None) -> Inputs:
    if paths in ([], ["-"]):
        if source.no_stdin:
            raise llmkit.UsageError("--no-stdin leaves nothing to read; name a file or a folder")
        source = source if source.by_line else replace(source, lines=True)
    if expect and not (source.jsonl or source.csv):
        raise llmkit.UsageError("--expect names a field of records; add --jsonl or --csv")
    inputs = Sources(paths=paths, exclude=source.exclude, **source.arguments()).plain_inputs(expect)
    if not inputs.many and os.path.isfile(paths[0]):
        output.notice(f"{paths[0]} is judged as a whole; for its lines or rows, add --lines, --jsonl or --csv")
    return inputs if inputs.form.by_line else replace(inputs, table=None)


def _as_answer(verdict: "llmkit.Verdict") -> str:
    return "yes" if verdict.match else "no"


def _opposite(verdict: "llmkit.Verdict") -> "llmkit.Verdict":
    return replace(verdict, match=not verdict.match, probability=1 - verdict.probability)
