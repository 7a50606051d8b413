"""What a Hub repo offers for a reference: a ready GGUF, or safetensors to import."""

from contextlib import suppress
from dataclasses import dataclass, replace

from llmkit.core.errors import ModelError, ModelRefusedError
from llmkit.core.machine.probe import Machine
from llmkit.core.models.catalogue import catalogue
from llmkit.core.models.convert import checkpoint
from llmkit.core.models.hub import quants
from llmkit.core.models.hub.client import RemoteFile, list_files
from llmkit.core.models.importer import import_quantisation
from llmkit.core.models.reference import HubReference
from llmkit.core.plan.tiers import prospect
from llmkit.core.settings import load_settings


@dataclass(frozen=True)
class Offer:
    quant: str
    weights: list[RemoteFile]
    descriptions: list[RemoteFile]
    """The config and tokenizer of a checkpoint. A GGUF has none."""
    sizes: dict[str, int]
    """Every ready-made quantisation in the repo."""


def find_offer(reference: HubReference, machine: Machine) -> Offer:
    """A published GGUF comes first. Where the Hub does not serve it, the model's own repo will do."""
    if gguf_repo := next((entry.gguf_repo for entry in catalogue() if entry.repo == reference.repo), None):
        with suppress(ModelRefusedError):
            return _offer(replace(reference, repo=gguf_repo), machine)
    return _offer(reference, machine)


def _offer(reference: HubReference, machine: Machine) -> Offer:
    files = list_files(reference.repo)
    ready_made = quants.quantisations(files)
    sizes = {
        q: sum(files[n].size_bytes for n in names) for q, names in ready_made.items() if files.keys() >= set(names)
    }
    if reference.quant in ready_made or (ready_made and not reference.quant):
        settings = load_settings()
        best = (
            quants.best_fitting(sizes, lambda size: prospect(size, machine, settings))
            if sizes and not reference.quant
            else None
        )
        quant = reference.quant or best or next(iter(ready_made))
        if missing := [name for name in ready_made[quant] if name not in files]:
            raise ModelError(f"{reference.repo} lacks the shard {missing[0]}; choose another quantisation")
        return Offer(quant, [files[name] for name in ready_made[quant]], [], sizes)
    if weights := [files[name] for name in checkpoint.weight_names(files)]:
        if "config.json" not in files:
            raise ModelRefusedError(
                f"{reference.repo} has no config.json, so it cannot be imported; choose a GGUF repo"
            )
        quant = import_quantisation(reference.quant, sum(file.size_bytes for file in weights))
        return Offer(quant, weights, [files[name] for name in checkpoint.description_names(files)], sizes)
    if ready_made:
        raise ModelRefusedError(
            f"{reference.repo} has no {reference.quant}; choose from {', '.join(sorted(ready_made))}"
        )
    raise ModelRefusedError(f"{reference.repo} holds neither GGUF nor safetensors weights; choose another repo")
