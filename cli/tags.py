"""`llmkit tags`: topic tags for notes, printed or written into their front matter."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

import typer
from typer import Option

import llmkit
from llmkit.cli import output
from llmkit.cli.batch import Batch
from llmkit.cli.progress import progress_bar
from llmkit.cli.results import View, error_fields, naming
from llmkit.cli.sources import Sources

_SHORT_STEP_TOKENS = 256


@dataclass(frozen=True)
class Writing:
    HEADING: ClassVar[str] = "Writing tags"
    write: Annotated[bool, Option("--write", help="Add the tags to the notes' front matter.")] = False
    dry_run: Annotated[bool, Option("--dry-run", help="Show what --write or --undo would change.")] = False
    undo: Annotated[bool, Option("--undo", help="Take back the last run's tags.")] = False
    add: Annotated[bool, Option("--add", help="Also tag the notes that have tags.")] = False
    force: Annotated[bool, Option("--force", help="Judge again the notes that earlier runs judged.")] = False
    thorough: Annotated[bool, Option("--thorough", help="Ask the language model about every note.")] = False
    max_time: Annotated[str | None, Option(metavar="TIME", help="Stop after this long: 90, 90s, 4m or 1h.")] = None
    verbose: Annotated[bool, Option("--verbose", "-v", help="Say when a note or the whole run is skipped.")] = False


def tags(
    *,
    sources: Sources,
    vocab: Annotated[Path | None, Option(metavar="FILE", help="Choose only among these tags, one a line.")] = None,
    max_tags: Annotated[int, Option(min=1, metavar="N", help="The most tags for a note.")] = 3,
    writing: Writing,
    batch: Batch,
) -> None:
    """Give notes topic tags and an intent, or write the tags into them.

    \b
    Examples:
      llmkit tags --text "Why does my sourdough collapse?" --json
      llmkit tags ~/notes --write --quiet --max-time 4m
    """
    vocabulary = llmkit.read_vocabulary(vocab) if vocab else None
    if writing.write or writing.dry_run or writing.undo:
        return _in_place(sources, vocabulary, max_tags, writing, batch)
    if writing.add or writing.force or writing.max_time:
        raise llmkit.UsageError("--add, --force and --max-time are about writing tags; add --write or --dry-run")
    inputs = sources.inputs()
    view: View[llmkit.Tagged] = View(
        asdict, lambda tagged: ", ".join(tagged.tags), named=lambda name, text: f"{name}: {text}\n", columns=["intent"]
    )
    return batch.run(llmkit.Tags(vocabulary, max_tags=max_tags), inputs, view)


def _in_place(
    sources: Sources,
    vocabulary: list[str] | None,
    max_tags: int,
    writing: Writing,
    batch: Batch,
) -> None:
    if not sources.paths or "-" in sources.paths or sources.by_line or sources.text is not None:
        raise llmkit.UsageError("--write, --dry-run and --undo change notes on disk; give files or folders")
    if missing := [path for path in sources.paths if not Path(path).exists()]:
        raise llmkit.InputError(f"{missing[0]} does not exist; check the path")
    if batch.output_file:
        raise llmkit.UsageError("--write resumes by itself, from its index; leave out --output")
    if writing.max_time:  # The time is checked between steps.
        batch = replace(batch, batch=batch.batch or _SHORT_STEP_TOKENS)
    output.show_notices(not batch.quiet, verbose=writing.verbose)
    with progress_bar(batch.quiet) as show, batch.runner(show) as engine:
        tagger = llmkit.NoteTagger(
            vocabulary,
            max_tags=max_tags,
            add=writing.add,
            force=writing.force,
            thorough=writing.thorough,
            dry_run=writing.dry_run,
            exclude=sources.exclude or (),
            max_seconds=_seconds(writing.max_time),
            offline=batch.offline,
            encoding=sources.encoding,
            on_progress=show,
        )
        _report(tagger.undo(*sources.paths) if writing.undo else tagger.tag(engine, *sources.paths), writing, batch)


def _report(results: Iterable["llmkit.NoteResult"], writing: Writing, batch: Batch) -> None:
    failed = False
    for result in results:
        failed = failed or bool(result.error)
        if batch.json and result.error:
            output.write_json({"id": result.path, **error_fields(result.error)})
        elif batch.json:
            fields = {"id": result.path, "tags": result.tags, "intent": result.intent, "changed": result.changed}
            output.write_json(
                fields
                | {"removed" if writing.undo else "added": result.changes}
                | ({"diff": result.diff} if writing.dry_run else {})
            )
        elif result.error:
            output.complain(naming(result.path, result.error))
        elif writing.dry_run:
            output.write(result.diff, _colour)
        elif result.changed and not batch.quiet:
            output.write_line(f"{result.path}: {'removed ' * writing.undo}{', '.join(result.changes)}")
    if failed:
        raise typer.Exit(1)


def _colour(diff: str) -> str:
    colours = {"+": output.GREEN, "-": output.RED}
    return re.sub(r"(?m)^(?!\+\+\+ |--- )[-+].*", lambda line: colours[line[0][0]] + line[0] + output.PLAIN, diff)


def _seconds(text: str | None) -> float | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?)([smh]?)", text.strip())):
        raise llmkit.UsageError(f"--max-time is '{text}'; give seconds, or a time such as 4m")
    return float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1)
