"""Checking the installation. Every figure comes from the planner."""

import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from llmkit.core.errors import LlmkitError
from llmkit.core.files import state_dir
from llmkit.core.machine.build import rebuild_command
from llmkit.core.machine.probe import Machine, probe_machine
from llmkit.core.machine.volume import probe_volume
from llmkit.core.models import store
from llmkit.core.models.manage import find_model
from llmkit.core.models.planning import plan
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
    return [*check_build(machine, *_built_features()), *check_gpus(machine), *_check_store(verify), *_check_settings()]


def check_build(machine: Machine, built: list[str] | None, failure: str = "") -> Iterator[Check]:
    if built is None:
        yield Check("build", "error", f"llama.cpp does not start: {failure}", rebuild_command())
    elif foreign := sorted(set(built) - set(machine.features)):
        yield Check(
            "build", "error", f"llama.cpp was built for {', '.join(foreign)}, which this CPU lacks", rebuild_command()
        )
    elif unused := sorted(set(machine.features) - set(built)):
        message = f"llama.cpp was built without {', '.join(unused)}, so it is slower than it could be"
        yield Check("build", "warning", message, rebuild_command())
    else:
        yield Check("build", "ok", f"llama.cpp suits this CPU ({', '.join(built) or 'no known vector instructions'})")


def check_gpus(machine: Machine) -> Iterator[Check]:
    usable = [gpu for gpu in machine.gpus if gpu.usable]
    for gpu in usable:
        yield Check("gpu", "ok", f"{gpu.name} ({gpu.backend}) has {format_size(gpu.free_bytes)} free")
    if not machine.gpus:
        yield Check("gpu", "ok", "no GPU was found, so models run on the CPU")
    elif not usable:
        yield Check(
            "gpu", "warning", f"this build cannot use {machine.gpus[0].name}", rebuild_command(machine.gpus[0].backend)
        )


def _built_features() -> tuple[list[str] | None, str]:
    """Asked in a child process, since a build for another CPU dies of its first instruction."""
    command = [sys.executable, "-P", "-m", "llmkit.core.native.features"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        return None, (done.stderr.strip().splitlines() or [f"it ended with status {done.returncode}"])[-1][:200]
    return json.loads(done.stdout), ""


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
