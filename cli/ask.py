"""`llmkit ask`: answer a question from the files in some folders."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import llmkit
from llmkit.cli.batch import counted, outcomes
from llmkit.cli.options import Exclude, ModelChoice, Reporting
from llmkit.cli.progress import progress_bar
from llmkit.cli.results import View, print_all
from llmkit.cli.search import cited
from llmkit.cli.sources import Sources

_NO_ANSWER = "The files do not hold the answer."


def ask(
    *,
    words: Annotated[
        list[str] | None, Argument(metavar="QUESTION FOLDER...", help="The question, and the folders or files.")
    ] = None,
    lines: Annotated[bool, Option("--lines", help="Each line of stdin is a question. Name only the folders.")] = False,
    exclude: Exclude = None,
    model: ModelChoice,
    reporting: Reporting,
) -> None:
    """Answer a question from your files alone, and quote where the answer stands.

    \b
    Examples:
      llmkit ask "When does the lease end?" documents/
      llmkit ask --lines --json notes/ < questions.txt
    """
    folders = list(words or ())
    question = folders.pop(0) if folders and not lines else None
    if not folders:
        raise llmkit.UsageError('there is no folder to read; give one, as in llmkit ask "QUESTION" notes/')
    job = llmkit.Ask(folders, exclude=exclude or ())
    inputs = Sources(text=question, lines=lines).inputs()
    view: View[llmkit.Answer] = View(asdict, _on_one_line if lines else _with_quotes)
    with progress_bar(reporting.quiet) as show, model.engine(show) as engine:
        answers = counted(outcomes(job, engine, inputs.records, inputs), inputs, show, quiet=reporting.quiet)
        print_all(answers, inputs, view, as_json=reporting.json)


def _with_quotes(answer: "llmkit.Answer") -> str:
    quotes = (f"  {cited(each.id, each.at, each.page, each.quote)}" for each in answer.sources)
    return "\n".join([answer.text or _NO_ANSWER, *quotes])


def _on_one_line(answer: "llmkit.Answer") -> str:
    places = dict.fromkeys(f"{each.id}:{each.at}" for each in answer.sources)
    return f"{answer.text} ({', '.join(places)})" if answer.text else _NO_ANSWER
