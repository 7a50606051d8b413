"""`llmkit pull`: fetch a model ahead of its first use."""

from typing import Annotated

from typer import Argument

import llmkit
from llmkit.cli import output
from llmkit.cli.options import MODEL_HELP, Offline, Reporting
from llmkit.cli.progress import transfer_bar


def pull(
    *,
    model: Annotated[str | None, Argument(metavar="[MODEL]", help=MODEL_HELP)] = None,
    offline: Offline = False,
    reporting: Reporting,
) -> None:
    """Download a model, convert it if need be, and print its path.

    \b
    Examples:
      llmkit pull smollm2-360m
      llmkit pull HuggingFaceTB/SmolLM2-135M-Instruct:F16
    """
    with transfer_bar(reporting.quiet) as show:
        stored = llmkit.pull(model, offline=offline, on_progress=show)
    if reporting.json:
        output.write_json(
            {"name": stored.name, "path": str(stored.path), "bytes": stored.bytes, "sha256": stored.sha256}
        )
    else:
        output.write_line(str(stored.path))
