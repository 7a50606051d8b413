"""`llmkit models`: the models on this machine."""

from contextlib import suppress
from typing import Annotated

import typer
from typer import Argument, Option

import llmkit
from llmkit.cli import output
from llmkit.cli.options import ModelArgument, model_names
from llmkit.cli.pull import model_fields

models = typer.Typer(rich_markup_mode=None)
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Leave out notices.")]
Named = Annotated[str, Argument(metavar="MODEL", help="As the list shows it.", autocompletion=model_names)]


@models.callback(invoke_without_command=True)
def _models(context: typer.Context, json: Json = False) -> None:
    """List, show and remove models, and set the default.

    \b
    Example:
      llmkit models list
    """
    if not context.invoked_subcommand:
        _list(json)


@models.command("list")
def _list(json: Json = False, quiet: Quiet = False) -> None:
    """List llmkit's models, and those that Ollama and LM Studio hold.

    \b
    Example:
      llmkit models list --json
    """
    output.show_notices(not quiet)
    found, default = llmkit.list_models(), None
    with suppress(llmkit.ModelError):
        default = (name := llmkit.default_model()) and llmkit.find_model(name)
    if json:
        for model in found:
            output.write_json({**model_fields(model), "default": model == default})
    elif found:
        output.write_table([(m.reference, f"{m.bytes >> 20} MiB", m.source, "default" * (m == default)) for m in found])
    else:
        output.notice("there is no model here yet; fetch one with: llmkit pull")


@models.command("show")
def _show(model: Named, json: Json = False, quiet: Quiet = False) -> None:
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
    if json:
        output.write_json(fields)
    else:
        output.write_table([(key, str(value)) for key, value in fields.items() if value is not None])


@models.command("rm")
def _remove(model: Named, json: Json = False, quiet: Quiet = False) -> None:
    """Delete a model that llmkit pulled.

    \b
    Example:
      llmkit models rm smollm2-360m:Q8_0
    """
    output.show_notices(not quiet)
    removed = llmkit.remove_model(model)
    if json:
        output.write_json(model_fields(removed))
    else:
        output.notice(f"removed {removed.reference}, {removed.bytes >> 20} MiB")


@models.command("default")
def _default(model: ModelArgument = None, json: Json = False, quiet: Quiet = False) -> None:
    """Show or set the model that is used when none is named.

    \b
    Example:
      llmkit models default smollm2-1.7b
    """
    output.show_notices(not quiet)
    name = llmkit.set_default_model(model) if model else llmkit.default_model()
    fields: dict[str, object] = {"name": name, "path": None, "bytes": None, "sha256": None}
    with suppress(llmkit.ModelError):
        fields = model_fields(llmkit.find_model(name)) if name else fields
    if json:
        output.write_json(fields)
    elif name:
        output.write_line(name)
    else:
        output.notice("there is no default yet; the first run chooses one")
