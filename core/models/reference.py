"""What `--model` names: a file, a folder of safetensors, or a Hub repo by its own name or a catalogue name."""

import hashlib
import os
import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from llmkit.core.errors import ModelError
from llmkit.core.models.catalogue import Entry, catalogue
from llmkit.core.models.convert.checkpoint import weight_names

_REFERENCE = re.compile(r"(?P<name>\w[\w.-]*(?:/\w[\w.-]*)?)(?::(?P<quant>\w[\w.-]*))?", re.ASCII)
_HUB_ADDRESS = re.compile(r"^(?:https://)?(?:huggingface\.co|hf\.co)/")


@dataclass(frozen=True)
class HubReference:
    name: str
    repo: str
    quant: str | None
    folder: Path | None = None
    """Set for a checkpoint on this machine, whose `repo` is made up from its name and its files' times."""

    @classmethod
    def of(cls, entry: Entry, quant: str | None = None) -> "HubReference":
        return cls(entry.name, entry.repo, quant or entry.quant)

    def __str__(self) -> str:
        return f"{self.name}:{self.quant}" if self.quant else self.name


def parse_reference(reference: str | PathLike[str]) -> Path | HubReference:
    text = os.path.expanduser(reference)  # Path.expanduser raises for an unknown user.
    is_name = isinstance(reference, str) and not text.lower().endswith(".gguf") and not os.path.isfile(text)
    match = _REFERENCE.fullmatch(_HUB_ADDRESS.sub("", text.strip())) if is_name else None
    quant = match and match["quant"] and match["quant"].upper()
    for entry in catalogue():
        if match and match["name"].lower() in (entry.name, entry.repo.lower()):
            return HubReference.of(entry, quant)
    for folder, _, label in ((text, "", ""), text.rpartition(":")):
        if os.path.isdir(folder):
            return _checkpoint(Path(folder).resolve(), label.upper() or None)
    return HubReference(match["name"], match["name"], quant) if match else Path(text)


def unknown_name(name: str) -> ModelError:
    names = ", ".join(entry.name for entry in catalogue())
    return ModelError(f"there is no model named '{name}'; give a GGUF file, a Hub repo (owner/repo) or one of {names}")


def _checkpoint(folder: Path, quant: str | None) -> HubReference:
    files = sorted(path for path in folder.glob("*") if path.is_file())
    if not weight_names(path.name for path in files):
        raise ModelError(f"the folder {folder} holds no model.safetensors; give such a folder, or a GGUF file")
    state = ascii([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])
    return HubReference(
        str(folder), f"local/{folder.name}-{hashlib.sha256(state.encode()).hexdigest()[:8]}", quant, folder
    )
