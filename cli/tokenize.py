"""`llmkit tokenize`: how a model reads a text."""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

import llmkit
from llmkit.cli.options import ModelName, Reporting
from llmkit.cli.progress import progress_bar
from llmkit.cli.results import Outcome, View, print_all
from llmkit.cli.sources import Sources

Pieces = list[tuple[int, str]]


def tokenize(
    *,
    sources: Sources,
    show: Annotated[bool, Option("--show", help="List each token's id and text, instead of counting.")] = False,
    reporting: Reporting,
    name: ModelName,
) -> None:
    """Count a text's tokens, or show them. Only the vocabulary is loaded.

    \b
    Examples:
      llmkit tokenize notes/
      llmkit tokenize --show --text "unbelievably"
    """
    inputs = sources.inputs()
    with progress_bar(reporting.quiet) as report:
        tokenizer = llmkit.load_tokenizer(name.model, offline=name.offline, on_progress=report)

    def results() -> Iterator[Outcome[Pieces]]:
        for record in inputs.records:
            try:
                if isinstance(record.text, llmkit.LlmkitError):
                    raise record.text
                pieces = tokenizer.pieces(record.text if isinstance(record.text, str) else record.text.text)
                yield record, [(token, piece.decode(errors="backslashreplace")) for token, piece in pieces]
            except llmkit.InputError as error:
                yield record, error

    view: View[Pieces] = View(
        lambda pieces: {"count": len(pieces), "tokens": [t for t, _ in pieces], "pieces": [p for _, p in pieces]},
        lambda pieces: "\n".join(f"{token}\t{piece!r}" for token, piece in pieces) if show else str(len(pieces)),
        named=None if show else lambda path, count: f"{count}\t{path}\n",
    )
    print_all(results(), inputs, view, as_json=reporting.json)
