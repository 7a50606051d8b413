"""`llmkit cleanup`: dictation and transcripts, without what the speaker did not mean to say."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Option

import llmkit
from llmkit import Record
from llmkit.cli import output
from llmkit.cli.batch import Batch
from llmkit.cli.output_folder import OutputFolder
from llmkit.cli.results import Outcome, View
from llmkit.cli.sources import Sources


def cleanup(
    *,
    sources: Sources,
    rewrite: Annotated[
        bool, Option("--rewrite", help="Also reword freely for grammar. The model may then add or change words.")
    ] = False,
    diff: Annotated[bool, Option("--diff", help="Show the input, with what went marked [-like this-].")] = False,
    output_dir: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write each cleaned file into this folder.")
    ] = None,
    batch: Batch,
) -> None:
    """Remove fillers, stutters and self-corrections, and restore punctuation.

    The output is the input's own words, in order.

    \b
    Examples:
      llmkit cleanup --text "um call the the dentist on tuesday no wait wednesday"
      llmkit cleanup transcripts/ --output-dir cleaned/
    """
    if diff and (rewrite or output_dir or batch.json or batch.output_file):
        raise llmkit.UsageError("--diff only shows removals; leave out --rewrite, --output-dir, --output and --json")
    if output_dir and (not sources.paths or "-" in sources.paths or sources.by_line):
        raise llmkit.UsageError("--output-dir names its files after the inputs; give it files or folders")
    inputs = sources.inputs()
    view: View[llmkit.Cleaned] = View(
        lambda cleaned: {"text": cleaned.text, "removed": list(map(asdict, cleaned.removed))},
        lambda cleaned: None if output_dir else cleaned.text,
    )
    job = llmkit.Cleanup(rewrite=rewrite)
    if diff:
        batch.run(
            job, inputs, replace(view, paint=_colour), lambda results: ((r, _marked(r, out)) for r, out in results)
        )
    elif output_dir:
        folder = OutputFolder(output_dir, sources.paths or (), is_resumable=bool(batch.output_file))
        batch.run(job, inputs, view, folder.save)
    elif inputs.many or batch.json or batch.output_file:
        batch.run(job, inputs, view)
    else:
        batch.run(job, inputs, view, _with_own_line_ends)


def _with_own_line_ends(results: Iterable[Outcome["llmkit.Cleaned"]]) -> Iterator[Outcome["llmkit.Cleaned"]]:
    for record, outcome in results:
        if isinstance(outcome, llmkit.Cleaned) and isinstance(record.text, llmkit.Document) and outcome.text:
            outcome = replace(outcome, text=record.text.edited(outcome.edits, own_line_ends=True))
        yield record, outcome


def _marked(record: Record, outcome: "llmkit.Cleaned | llmkit.LlmkitError") -> "llmkit.Cleaned | llmkit.LlmkitError":
    if isinstance(outcome, llmkit.LlmkitError):
        return outcome
    source = record.text.text if isinstance(record.text, llmkit.Document) else str(record.text)
    starts = [0, *(removal.end for removal in outcome.removed)]
    parts = (f"{source[at : gone.start]}[-{gone.text}-]" for at, gone in zip(starts, outcome.removed, strict=False))
    return replace(outcome, text="".join(parts) + source[starts[-1] :])


def _colour(text: str) -> str:
    return text.replace("[-", f"{output.RED}[-").replace("-]", f"-]{output.PLAIN}")
