"""Checking the installation. Every figure comes from the planner."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from llmkit.core.errors import LlmkitError
from llmkit.core.files import state_dir
from llmkit.core.machine import build
from llmkit.core.machine.build_trial import Trial, try_build
from llmkit.core.machine.probe import Machine, probe_machine
from llmkit.core.machine.volume import probe_volume
from llmkit.core.models import store
from llmkit.core.models.inventory import find_model
from llmkit.core.models.model_plan import plan
from llmkit.core.notices import format_size
from llmkit.core.plan.header import read_header
from llmkit.core.settings import load_settings, settings_path


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "warning", "error"]
    message: str
    cure: str | None = None


def doctor(*, verify: bool = False) -> list[Check]:
    """With `verify`, every stored model is read and compared with its checksum."""
    machine = probe_machine(every_gpu=True)
    return [*check_build(machine, try_build()), *check_gpus(machine), *_check_store(verify), *_check_settings()]


def check_build(machine: Machine, trial: Trial) -> Iterator[Check]:
    name, backend = build.description(), next((gpu.backend for gpu in machine.gpus if gpu.usable), "cpu")
    cure = build.setup_command("--backend", backend)
    if trial.failure:
        yield Check("build", "error", f"llama.cpp does not start: {trial.failure}", build.setup_command())
    elif foreign := sorted(set(trial.features) - set(machine.features)):
        yield Check("build", "error", f"{name} needs {', '.join(foreign)}, which this CPU lacks", cure)
    elif unused := sorted(set(machine.features) - set(trial.features)):
        yield Check(
            "build", "warning", f"{name} does not use {', '.join(unused)}, so it is slower than it could be", cure
        )
    else:
        yield Check(
            "build", "ok", f"{name} suits this CPU ({', '.join(trial.features) or 'no known vector instructions'})"
        )


def check_gpus(machine: Machine) -> Iterator[Check]:
    usable = [gpu for gpu in machine.gpus if gpu.usable]
    for gpu in usable:
        yield Check("gpu", "ok", f"{gpu.name} ({gpu.backend}) has {format_size(gpu.free_bytes)} free")
    if not machine.gpus:
        yield Check("gpu", "ok", "no GPU was found, so models run on the CPU")
    elif not usable:
        yield Check(
            "gpu",
            "warning",
            f"this build cannot use {machine.gpus[0].name}",
            build.setup_command("--backend", machine.gpus[0].backend),
        )


def _check_store(verify: bool) -> Iterator[Check]:
    folder, models, faults = state_dir("data"), list(store.all_stored()), []
    whole = set(map(store.record_path, models))
    for record in sorted(set(folder.glob("models/*/*.json")) - whole):
        name = f"{record.parent.name.replace('--', '/')}:{record.stem}"
        faults.append(Check("store", "warning", f"the files of {name} are missing or changed", f"llmkit pull {name}"))
    for model in models:
        try:
            read_header(model.path)
            is_whole = not verify or model.matches_checksums()
        except LlmkitError:
            is_whole = False
        if not is_whole:
            faults.append(Check("store", "error", f"{model.reference} is damaged", f"llmkit pull {model.reference}"))
    free = format_size(probe_volume(folder).free_bytes)
    yield from faults or [Check("store", "ok", f"{len(models)} stored in {folder}, where {free} is free")]


def _check_settings() -> Iterator[Check]:
    try:
        model, path = load_settings().model, settings_path()
    except LlmkitError as error:
        message, _, cure = str(error).partition("; ")
        yield Check("settings", "error", message, cure)
    else:
        yield Check("settings", "ok", f"{path} {'is valid' if path.exists() else 'is not needed yet'}")
        yield _check_default(model)


def _check_default(model: str | None) -> Check:
    if not model:
        return Check("model", "ok", "there is no default yet; the first run chooses one")
    try:
        result = plan(find_model(model).path, offline=True)
    except LlmkitError as error:
        return Check("model", "warning", str(error).partition("; ")[0], f"llmkit pull {model}")
    if not result.can_run:
        return Check("model", "error", f"{model} does not fit in memory", "choose another from: llmkit plan")
    return Check("model", "ok", f"{model} takes {result.estimate.ram_mb} MiB at a context of {result.params.ctx_size}")
