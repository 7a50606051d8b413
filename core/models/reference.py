"""What `--model` names: a file, or a Hub repo by its own name or a catalogue name."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from llmkit.core.errors import ModelError
from llmkit.core.models.catalogue import catalogue

_REFERENCE = re.compile(r"(?P<name>\w[\w.-]*(?:/\w[\w.-]*)?)(?::(?P<quant>\w[\w.-]*))?", re.ASCII)
_HUB_ADDRESS = re.compile(r"^(?:https://)?(?:huggingface\.co|hf\.co)/")


@dataclass(frozen=True)
class HubReference:
    name: str
    repo: str
    quant: str | None

    def __str__(self) -> str:
        return f"{self.name}:{self.quant}" if self.quant else self.name


def parse_reference(reference: str | PathLike[str]) -> Path | HubReference:
    path = Path(reference).expanduser()
    if not isinstance(reference, str):
        return path
    match = _REFERENCE.fullmatch(_HUB_ADDRESS.sub("", reference.strip()))
    if not match or reference.lower().endswith(".gguf") or path.is_file():
        return path
    name, quant = match["name"], match["quant"] and match["quant"].upper()
    for entry in catalogue():
        if name.lower() in (entry.name, entry.repo.lower()):
            return HubReference(entry.name, entry.repo, quant or entry.quant)
    if path.exists():
        return path
    if "/" not in name:
        names = ", ".join(entry.name for entry in catalogue())
        raise ModelError(
            f"there is no model named '{name}'; give a GGUF file, a Hub repo (owner/repo) or one of {names}"
        )
    return HubReference(name, name, quant)
