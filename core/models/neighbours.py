"""The models that Ollama and LM Studio already hold. They are used where they lie, and never changed."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from llmkit.core.models.hub.quants import quantisations
from llmkit.core.models.store import ModelFile, StoredModel

_UNREADABLE = (OSError, ValueError, LookupError, TypeError, StopIteration, RuntimeError)


def neighbours() -> Iterator[StoredModel]:
    yield from _ollama()
    yield from _lm_studio()


def find_neighbour(name: str, quant: str | None) -> StoredModel | None:
    for model in neighbours():
        if model.source == "ollama":
            if model.name.lower() == f"ollama/{name.lower().removeprefix('ollama/')}:{(quant or 'latest').lower()}":
                return model
        elif model.name.lower() == name.lower() and quant in (None, model.quant):
            return model
    return None


def _ollama() -> Iterator[StoredModel]:
    chosen = os.environ.get("OLLAMA_MODELS")
    for root in [chosen] if chosen else ["~/.ollama/models", "/usr/share/ollama/.ollama/models"]:
        with suppress(*_UNREADABLE):
            folder = Path(root).expanduser()
            for manifest in sorted(folder.glob("manifests/*/*/*/*")):
                with suppress(*_UNREADABLE):
                    layers = json.loads(manifest.read_bytes())["layers"]
                    digest = next(layer["digest"] for layer in layers if layer["mediaType"].endswith(".image.model"))
                    path = folder / "blobs" / Path(digest.replace(":", "-")).name
                    owner, name, tag = manifest.parts[-3:]
                    full_name = f"ollama/{name if owner == 'library' else f'{owner}.{name}'}:{tag}"
                    file = ModelFile(path, path.stat().st_size, digest.partition(":")[2])
                    yield StoredModel(full_name, None, None, [file], "ollama")


def _lm_studio() -> Iterator[StoredModel]:
    for root in ("~/.lmstudio/models", "~/.cache/lm-studio/models"):
        with suppress(*_UNREADABLE):
            for folder in sorted(Path(root).expanduser().glob("*/*/")):
                repo = f"{folder.parent.name}/{folder.name}"
                for quant, names in quantisations(path.name for path in folder.iterdir()).items():
                    with suppress(OSError):
                        files = [ModelFile(folder / name, (folder / name).stat().st_size, None) for name in names]
                        yield StoredModel(repo, repo, quant, files, "lm-studio")
