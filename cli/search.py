"""`llmkit search`: the passages in folders that match a query best."""

from typing import Annotated

from typer import Argument, Option

import llmkit
from llmkit.cli import output
from llmkit.cli.options import Exclude, Offline, Reporting
from llmkit.cli.progress import progress_bar


def search(
    *,
    words: Annotated[
        list[str] | None, Argument(metavar="QUERY FOLDER...", help="Any text, and the folders or files to search.")
    ] = None,
    like: Annotated[
        str | None, Option(metavar="FILE", help="In place of a query, find the files nearest to this one.")
    ] = None,
    top: Annotated[int, Option(min=1, metavar="N", help="How many hits to print.")] = 10,
    exclude: Exclude = None,
    embedding_model: Annotated[str, Option("--model", "-m", metavar="MODEL", help="The embedding model.")] = "minilm",
    offline: Offline = False,
    reporting: Reporting,
) -> None:
    """Find passages in your files, by their words and their meaning. It needs no language model.

    \b
    Examples:
      llmkit search "why the deploy failed" notes/
      llmkit search --top 3 --json INC-2087 notes/ mail/
      llmkit search --like notes/bread.md notes/
    """
    folders = list(words or ())
    query = folders.pop(0) if folders and like is None else ""
    if not folders:
        example = "--like FILE" if like else '"QUERY"'
        raise llmkit.UsageError(f"there is no folder to search; give one, as in llmkit search {example} notes/")
    searched = llmkit.Search(folders, exclude=exclude or ())
    with (
        progress_bar(reporting.quiet) as show,
        llmkit.Engine(embedding_model=embedding_model, offline=offline, on_progress=show) as engine,
    ):
        hits = searched.find(engine, query, top=top) if like is None else searched.like(engine, like, top=top)
    for hit in hits:
        if reporting.json:
            output.write_json({"id": hit.id, "at": hit.at, "page": hit.page, "text": hit.text, "score": hit.score})
        else:
            from_its_line = hit.text.split("\n\n")[hit.lines.index(hit.at) :]
            output.write_line(cited(hit.id, hit.at, hit.page, " ".join(from_its_line)))


def cited(path: str, line: int, page: int | None, text: str) -> str:
    """One line, in the form of `grep -n`, which editors can jump to."""
    return f"{path}:{line}:{f' (page {page})' if page else ''} {' '.join(text.split())}"
