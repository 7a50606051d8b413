"""`llmkit cleanup`: dictation and transcripts, without what the speaker did not mean to say."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Option

import llmkit
from llmkit.cli import output
from llmkit.cli.batch import Batch
from llmkit.cli.records import Record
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
        batch.run(job, inputs, view, lambda results: _saved(results, list(map(Path, sources.paths or ())), output_dir))
    else:
        batch.run(job, inputs, view)


def _marked(record: Record, outcome: "llmkit.Cleaned | llmkit.LlmkitError") -> "llmkit.Cleaned | llmkit.LlmkitError":
    if isinstance(outcome, llmkit.LlmkitError):
        return outcome
    source = record.text.text if isinstance(record.text, llmkit.Document) else str(record.text)
    starts = [0, *(removal.end for removal in outcome.removed)]
    parts = (f"{source[at : gone.start]}[-{gone.text}-]" for at, gone in zip(starts, outcome.removed, strict=False))
    return replace(outcome, text="".join(parts) + source[starts[-1] :])


def _colour(text: str) -> str:
    return text.replace("[-", f"{output.RED}[-").replace("-]", f"-]{output.PLAIN}")


def _saved(
    results: Iterable[Outcome["llmkit.Cleaned"]], roots: list[Path], folder: Path
) -> Iterator[Outcome["llmkit.Cleaned"]]:
    written: set[Path] = set()
    for record, outcome in results:
        source = Path(record.id)
        if source.resolve() in written:  # The output folder lies inside one that is being read.
            continue
        root = next((root for root in roots if root != source and source.is_relative_to(root)), source.parent)
        target = folder / source.relative_to(root)
        if source.suffix.lower() == ".eml":  # Only the body is cleaned, and that is no longer a mail.
            target = target.with_suffix(".txt")
        if isinstance(outcome, llmkit.LlmkitError):
            yield record, outcome
        elif target.resolve() in written or any(_is_inside(target, root, folder) for root in roots):
            yield (
                record,
                llmkit.InputError(f"{target} would overwrite an input or another result; choose another folder"),
            )
        else:
            llmkit.write_atomically(target, outcome.text.encode())
            written.add(target.resolve())
            yield record, outcome


def _is_inside(target: Path, root: Path, folder: Path) -> bool:
    """Whether `target` is the input `root`, or a file of that folder outside a subfolder set aside for the output."""
    target, root, folder = (Path(os.path.realpath(path)) for path in (target, root, folder))
    return target.is_relative_to(root) and (folder == root or not folder.is_relative_to(root))
