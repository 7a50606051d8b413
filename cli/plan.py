"""`llmkit plan`: what a model needs, and how it would be run."""

import os
import re
from dataclasses import asdict
from typing import Annotated, Literal

import typer
from typer import Option

import llmkit
from llmkit.cli import output, plan_picture
from llmkit.cli.options import ModelArgument, Offline, Overrides, Reporting


def plan(
    *,
    name: ModelArgument = None,
    model: Annotated[str | None, Option("--model", "-m", metavar="MODEL", help="The same as the argument.")] = None,
    ram: Annotated[str | None, Option(metavar="SIZE", help="Plan for this much free RAM, in MiB or as 16G.")] = None,
    vram: Annotated[str | None, Option(metavar="SIZE", help="Plan for a GPU with this much memory.")] = None,
    draft: Annotated[str | None, Option(metavar="MODEL", help="A draft model to plan for, for llama-server.")] = None,
    mtp: Annotated[
        bool, Option("--mtp", help="Plan the model's own multi-token prediction, for llama-server.")
    ] = False,
    emit: Annotated[Literal["llama-server"] | None, Option(help="Print the plan as that command's line.")] = None,
    offline: Offline = False,
    reporting: Reporting,
    overrides: Overrides,
) -> None:
    """Show what a model needs and how fast it runs, or rank the catalogue.

    Nothing but a model's header is downloaded.

    \b
    Examples:
      llmkit plan
      llmkit plan smollm2-1.7b --ram 4G --ctx 8192
    """
    ram_mb, vram_mb = _mebibytes(ram, "--ram"), _mebibytes(vram, "--vram")
    options = overrides.engine_options()
    chosen = name or model
    if not chosen and not (emit or draft or mtp or options != llmkit.EngineOptions()):
        return _rank(ram_mb, vram_mb, reporting)
    chosen = chosen or llmkit.default_model() or llmkit.rank_models(ram_mb=ram_mb, vram_mb=vram_mb)[0].name
    result = llmkit.plan(chosen, options, ram_mb=ram_mb, vram_mb=vram_mb, draft=draft, mtp=mtp, offline=offline)
    if emit:
        _emit(result)
    elif reporting.json:
        output.write_json(result.as_dict())
    else:
        plan_picture.show_plan(result)
    if not result.can_run:
        raise typer.Exit(llmkit.DoesNotFitError.exit_code)
    return None


def _emit(result: "llmkit.Plan") -> None:
    import shlex
    import subprocess

    if not result.can_run:
        raise llmkit.DoesNotFitError(
            next(advice.message for advice in result.recommendations if advice.severity == "error")
        )
    for warning in result.warnings:
        output.notice(warning.message)
    output.write_line((subprocess.list2cmdline if os.name == "nt" else shlex.join)(llmkit.server_command(result)))


def _rank(ram_mb: int | None, vram_mb: int | None, reporting: Reporting) -> None:
    ranking = llmkit.rank_models(ram_mb=ram_mb, vram_mb=vram_mb)
    if reporting.json:
        for entry in ranking:
            output.write_json(_ranked_fields(entry))
    else:
        plan_picture.show_ranking(ranking)
    if not ranking[0].can_run:
        raise typer.Exit(llmkit.DoesNotFitError.exit_code)


def _ranked_fields(entry: "llmkit.Ranked") -> dict[str, object]:
    """In the shape of a whole plan."""
    values = asdict(entry)
    estimate = {key: values.pop(key) for key in ("ram_mb", "tokens_per_second_min", "tokens_per_second_max")}
    model = {key: values.pop(key) for key in ("name", "size_mb")}
    return {"model": model, **values, "download_mb": 0 if entry.installed else entry.size_mb, "estimate": estimate}


def _mebibytes(size: str | None, flag: str) -> int | None:
    if size is None:
        return None
    if not (found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(?:([MGT])(?:i?B)?)?", size.strip(), re.IGNORECASE)):
        raise llmkit.UsageError(f"{flag} is '{size}'; give MiB, or a size such as 16G")
    return int(float(found[1]) * 1024 ** "MGT".index((found[2] or "M").upper()))
