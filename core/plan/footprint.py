"""Where a model's parts lie under given launch numbers: in RAM, or on the GPUs."""

from collections import Counter
from dataclasses import dataclass, field, replace

from llmkit.core.plan import memory
from llmkit.core.plan.memory import Shape
from llmkit.core.plan.params import Params

# What the driver's context, its kernels and its libraries take. A card's figures are those of CUDA on an H100.
_CARD_RUNTIME_BYTES, _CARD_RUNTIME_RAM_BYTES = 660 * 2**20, 450 * 2**20
_INTEGRATED_RUNTIME_BYTES = 400 * 2**20


@dataclass(frozen=True)
class Footprint:
    """Bytes by part: weights, repacked, kv_cache, state, buffers, draft and process."""

    ram: Counter[str] = field(default_factory=Counter)
    vram: Counter[str] = field(default_factory=Counter)

    def total(self, part: str) -> int:
        return self.ram[part] + self.vram[part]


@dataclass(frozen=True)
class Workload:
    """All that is to be loaded."""

    model: Shape
    draft: Shape | None = None
    mtp: bool = False

    def footprint(self, params: Params, devices: int) -> Footprint:
        used = _placed(self.model, params, devices)
        used.ram["process"] = memory.process_bytes(self.model.header)
        if params.gpu_layers or params.draft_gpu_layers:
            used.vram["process"] = devices * gpu_runtime_bytes(shares_ram=params.gpu_shares_ram)
        if params.has_vram:
            used.ram["process"] += _CARD_RUNTIME_RAM_BYTES
        if self.draft:
            draft = _placed(self.draft, draft_params(params), devices)
            used.ram["draft"], used.vram["draft"] = draft.ram.total(), draft.vram.total()
        if self.mtp:
            extra = sum(layer.weight_bytes + layer.kv_bytes(params) for layer in self.model.prediction_layers)
            extra += memory.compute_bytes(self.model.header, params) + params.draft_tokens * used.total("state")
            place = used.vram if params.gpu_layers else used.ram
            place["draft"] += extra
        return used


def gpu_runtime_bytes(*, shares_ram: bool) -> int:
    """On each device."""
    return _INTEGRATED_RUNTIME_BYTES if shares_ram else _CARD_RUNTIME_BYTES


def draft_params(params: Params) -> Params:
    return replace(params, gpu_layers=params.draft_gpu_layers, parallel=1, repack=False)


def _placed(shape: Shape, params: Params, devices: int) -> Footprint:
    """llama.cpp offloads the output layer first, and then the blocks from the last one backwards."""
    used, header = Footprint(), shape.header
    first_offloaded = len(shape.layers) + len(shape.prediction_layers) + 1 - params.gpu_layers
    for number, layer in enumerate(shape.layers):
        place = used.vram if number >= first_offloaded else used.ram
        place.update(
            weights=layer.weight_bytes, kv_cache=layer.kv_bytes(params), state=layer.state_bytes * params.slots
        )
    used.ram.update(weights=shape.input_bytes, buffers=memory.logits_bytes(header, params))
    compute, state_copies = memory.compute_bytes(header, params), memory.state_copy_bytes(shape, params)
    if params.gpu_layers:
        # The logits come after the last layer, so they reuse the room of its states. The samplers work on a copy.
        logits = 4 * params.outputs * header.vocabulary_size * (2 if params.samples_in_graph else 1)
        buffers = devices * (compute + state_copies) + max(0, logits - state_copies)
        used.vram.update(weights=shape.output_bytes, buffers=buffers)
    elif not shape.tied:
        used.ram["weights"] += shape.output_bytes
    if first_offloaded > 0:
        used.ram["buffers"] += compute + state_copies
    if params.repack:
        used.ram["repacked"] = used.ram["weights"]
    return used
