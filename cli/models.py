"""`llmkit models`: the models on this machine."""

from contextlib import suppress
from typing import Annotated

import typer
from typer import Argument

import llmkit
from llmkit.cli import output
from llmkit.cli.groups import expand_groups
from llmkit.cli.options import ModelArgument, Reporting, model_names
from llmkit.cli.pull import model_fields

models = typer.Typer(rich_markup_mode=None)
Named = Annotated[str, Argument(metavar="MODEL", help="As the list shows it.", autocompletion=model_names)]


@models.callback(invoke_without_command=True)
@expand_groups
def _models(context: typer.Context, *, reporting: Reporting) -> None:
    """List, show and remove models, and set the default.

    \b
    Example:
      llmkit models list
    """
    if not context.invoked_subcommand:
        _list(**vars(reporting))


@models.command("list")
@expand_groups
def _list(*, reporting: Reporting) -> None:
    """List llmkit's models, and those that Ollama and LM Studio hold.

    \b
    Example:
      llmkit models list --json
    """
    found, default = llmkit.list_models(), None
    with suppress(llmkit.ModelError):
        default = (name := llmkit.default_model()) and llmkit.find_model(name)
    if reporting.json:
        for model in found:
            output.write_json({**model_fields(model), "default": model == default})
    elif found:
        rows = [(m.reference, f"{m.bytes >> 20} MiB", m.source, "default" if m == default else "") for m in found]
        output.write_table(rows)
    else:
        output.notice("there is no model here yet; fetch one with: llmkit pull")


@models.command("show")
@expand_groups
def _show(model: Named, *, reporting: Reporting) -> None:
    """Show where a model lies and what it is.

    \b
    Example:
      llmkit models show smollm2-135m
    """
    found = llmkit.find_model(model)
    facts = llmkit.plan(found.path).model
    fields = model_fields(found) | {
        key: facts[key] for key in ("architecture", "parameters", "layers", "trained_context")
    }
    if reporting.json:
        output.write_json(fields)
    else:
        output.write_table([(key, str(value)) for key, value in fields.items() if value is not None])


@models.command("rm")
@expand_groups
def _remove(model: Named, *, reporting: Reporting) -> None:
    """Delete a model that llmkit pulled.

    \b
    Example:
      llmkit models rm smollm2-360m:Q8_0
    """
    removed = llmkit.remove_model(model)
    if reporting.json:
        output.write_json(model_fields(removed))
    else:
        output.notice(f"removed {removed.reference}, {removed.bytes >> 20} MiB")


@models.command("default")
@expand_groups
def _default(model: ModelArgument = None, *, reporting: Reporting) -> None:
    """Show or set the model that is used when none is named.

    \b
    Example:
      llmkit models default smollm2-1.7b
    """
    name = llmkit.set_default_model(model) if model else llmkit.default_model()
    fields: dict[str, object] = {"name": name, "path": None, "bytes": None, "sha256": None}
    with suppress(llmkit.ModelError):
        fields = model_fields(llmkit.find_model(name)) if name else fields
    if reporting.json:
        output.write_json(fields)
    elif name:
        output.write_line(name)
    else:
        output.notice("there is no default yet; the first run chooses one")
