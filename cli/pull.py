"""`llmkit pull`: fetch a model ahead of its first use."""

import llmkit
from llmkit.cli import output
from llmkit.cli.options import ModelArgument, Offline, Reporting
from llmkit.cli.progress import progress_bar


def pull(
    *,
    model: ModelArgument = None,
    offline: Offline = False,
    reporting: Reporting,
) -> None:
    """Download a model, convert it if need be, and print its path.

    \b
    Examples:
      llmkit pull smollm2-360m
      llmkit pull HuggingFaceTB/SmolLM2-135M-Instruct:F16
    """
    with progress_bar(reporting.quiet) as show:
        stored = llmkit.pull(model, offline=offline, on_progress=show)
    if reporting.json:
        output.write_json(model_fields(stored))
    else:
        output.write_line(str(stored.path))


def model_fields(model: "llmkit.StoredModel") -> dict[str, object]:
    fields = {"name": model.name, "path": str(model.path), "bytes": model.bytes, "sha256": model.sha256}
    return {**fields, "quant": model.quant, "repo": model.repo, "source": model.source}
