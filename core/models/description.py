"""A model's header without its weights: from the disk, from the Hub in ranges, or worked out from a config."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from llmkit.core.errors import ModelError
from llmkit.core.machine.probe import Machine
from llmkit.core.models.convert import checkpoint, families
from llmkit.core.models.pull import find_here, plain_file
from llmkit.core.models.reference import HubReference, parse_reference
from llmkit.core.plan.header import Header, SkippedArray, Tensor, join_shards, parse_header, read_header

_MAX_CONFIG_BYTES = 2**20
# The ggml type of most of a quantisation's weights, its bits a weight, and the bits of the output layer.
_MIXES = {
    "F32": (0, 32, 32), "F16": (1, 16, 16), "BF16": (30, 16, 16), "Q8_0": (8, 8.5, 8.5), "Q4_0": (2, 4.5, 6.5625),
    "Q4_K_M": (12, 4.8, 6.5625), "Q4_K_S": (12, 4.55, 6.5625), "IQ4_NL": (20, 4.55, 6.5625),
}  # fmt: skip


@dataclass(frozen=True)
class Description:
    header: Header
    facts: dict[str, Any]
    download_bytes: int = 0
    alternatives: dict[str, int] = field(default_factory=dict)
    """The sizes of the other quantisations that can be had."""


def describe(name: str | Path, machine: Machine, *, offline: bool) -> Description:
    reference = parse_reference(name)
    found = plain_file(reference) if isinstance(reference, Path) else find_here(reference)
    if found:
        facts = {"name": found.reference, "path": str(found.path), "repo": found.repo, "quant": found.quant}
        return Description(read_header(found.path), facts | {"needs_import": False})
    assert isinstance(reference, HubReference)
    if reference.folder:
        from llmkit.core.models.importer import import_quantisation

        quant = import_quantisation(reference.quant, checkpoint.weight_bytes(reference.folder))
        return _to_import(reference, quant, checkpoint.read_json(reference.folder / "config.json"), 0)
    if offline:
        raise ModelError(f"{reference} is not on this machine and --offline forbids asking the Hub; leave it out")
    return _remote(reference, machine)


def _remote(reference: HubReference, machine: Machine) -> Description:
    from llmkit.core.models.hub.client import read_range
    from llmkit.core.models.hub.download import missing_bytes
    from llmkit.core.models.offer import find_offer

    offer = find_offer(reference, machine)
    size = missing_bytes(offer.weights + offer.descriptions)
    if offer.descriptions:
        file = next(file for file in offer.descriptions if file.name == "config.json")
        with checkpoint.understanding(reference.name):
            config = dict(json.loads(read_range(file, 0, min(file.size_bytes, _MAX_CONFIG_BYTES))))
        return _to_import(reference, offer.quant, config, size)
    shards = [parse_header(partial(read_range, file), file.size_bytes, file.name) for file in offer.weights]
    return Description(join_shards(shards), _facts(reference, offer.quant, needs_import=False), size, offer.sizes)


def _to_import(reference: HubReference, quant: str, config: dict[str, Any], download_bytes: int) -> Description:
    from llmkit.core.native.quantiser import QUANTISATIONS

    architecture = families.family_of(config, reference.name).architecture
    with checkpoint.understanding(reference.name):
        metadata: dict[str, Any] = {f"{architecture}.{k}": v for k, v in families.hyperparameters(config).items()}
        metadata |= {"general.architecture": architecture, "tokenizer.ggml.tokens": SkippedArray(config["vocab_size"])}
        shapes = families.matrix_shapes(config)
        kind, bits, output_bits = _MIXES.get(quant, (-1, QUANTISATIONS[quant][1], 6.5625))
        output = "output.weight" if "output.weight" in shapes else "token_embd.weight"
        tensors = [
            Tensor(name, (rows, columns), kind, int(rows * columns * (output_bits if name == output else bits) / 8))
            for name, (rows, columns) in shapes.items()
        ]
    weights = sum(tensor.elements for tensor in tensors)
    sizes = {other: int(weights * QUANTISATIONS[other][1] / 8) for other in ("Q8_0", "Q4_0", "Q3_K_M")}
    return Description(Header(metadata, tensors), _facts(reference, quant, needs_import=True), download_bytes, sizes)


def _facts(reference: HubReference, quant: str, *, needs_import: bool) -> dict[str, Any]:
    name = f"{reference.name}:{quant}"
    return {"name": name, "path": None, "repo": reference.repo, "quant": quant, "needs_import": needs_import}
