"""The actor on each node: one engine, planned for that node, on a model that has been checked by its hash."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from llmkit.core.engine.engine import Engine
from llmkit.core.errors import LlmkitError, ModelError
from llmkit.core.files import replace_durably, state_dir, writing
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.job import Job
from llmkit.core.machine.probe import probe_machine
from llmkit.core.models.pull import pull
from llmkit.core.models.store import ModelFile, StoredModel


class Worker:
    """Each `StoredModel` here is the driver's."""

    def __init__(self, arguments: dict[str, Any], cpus: int, environment: dict[str, str]) -> None:
        """`arguments` are for the engine."""
        os.environ.update(environment)
        self._arguments = dict(arguments)
        if cpus < probe_machine().cores and not arguments["options"].threads:
            self._arguments["options"] = replace(arguments["options"], threads=cpus)
        self._paths: dict[str | None, Path | None] = {}
        """Where each model lies on this node, by its hash."""
        self._engine: Engine | None = None
        self._engine_models: dict[str, StoredModel] = {}

    def missing(self, model: StoredModel) -> list[ModelFile]:
        """The files that this node neither has nor can pull."""
        if not self._paths.get(model.sha256):
            self._paths[model.sha256] = self._find(model)
        return [] if self._paths[model.sha256] else list(model.files)

    def receive(self, model: StoredModel, file: ModelFile, offset: int, data: bytes) -> None:
        target = _shipped(model, file)
        partial = target.with_name(f"{target.name}.{os.getpid()}.tmp")
        with writing(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("r+b" if offset else "wb") as output:
                output.seek(offset)
                output.write(data)
            if offset + len(data) == file.bytes:
                replace_durably(partial, target)

    def run(self, job: Job[Any], texts: list[str | Document], models: dict[str, StoredModel]) -> list[Any]:
        """`models` are keyed by the engine's argument that takes each."""
        if not self._engine or models != self._engine_models:  # Also after Ray has restarted this actor.
            if lacking := [file for model in models.values() for file in self.missing(model)]:
                raise ModelError(f"a node's copy of {lacking[0].path.name} does not match its checksum; check its disk")
            if self._engine:
                self._engine.close()
            paths: dict[str, Any] = {"embedding_model": None}
            paths.update((name, self._paths[model.sha256]) for name, model in models.items())
            self._engine, self._engine_models = Engine(**paths, **self._arguments), models
        return list(job.run_many(self._engine, texts))

    def _find(self, model: StoredModel) -> Path | None:
        for paths in ([file.path for file in model.files], [_shipped(model, file) for file in model.files]):
            with suppress(OSError):
                if all(
                    ModelFile.measure(path).sha256 == file.sha256 for path, file in zip(paths, model.files, strict=True)
                ):
                    return paths[0]
        # An import is quantised anew on each machine, so only a ready-made file is worth pulling.
        if model.source == "llmkit" and "snapshots" in model.path.parts:
            with suppress(LlmkitError):
                own = pull(model.reference, offline=self._arguments["offline"])
                if [file.sha256 for file in own.files] == [file.sha256 for file in model.files]:
                    return own.path
        return None


def _shipped(model: StoredModel, file: ModelFile) -> Path:
    return state_dir("cache") / "shipped" / str(model.sha256)[:32] / file.path.name
