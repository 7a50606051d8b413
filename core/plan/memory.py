"""What each part of a model takes in memory, in bytes, as pure functions of its header.

weights   The file's tensors, without unused prediction layers.
repacked  The weights again, if most are of a type that this CPU has a faster layout for.
KV cache  The context, rounded up to 256, times the sum over layers of
          KV heads * (key size * its type's bytes + value size * its type's bytes).
state     sequences * 4 * the sum over recurrent layers of
          (kernel - 1) * (inner + 2 * groups * state) + inner * state.
buffers   micro-batch * (4 * (3 * feed-forward + 4 * width) + context * a), where a is 2 with flash attention and
          otherwise 4 * (heads + 1); 2 * sequences * one layer's state; and 4 * sequences * vocabulary for the logits,
          four times over with top-k in the graph.
process   62 MiB + 420 * vocabulary. footprint.py adds a GPU's runtime.

Sliding-window layers keep the whole context, with their own head sizes. Layers that share another's cache, and
recurrent ones, have no KV. Latent attention keeps only keys. LFM2, RWKV and Kimi layers follow llama.cpp's own state
formulas.
"""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from llmkit.core.plan.header import Header
from llmkit.core.plan.params import Params

BYTES_PER_VALUE = {
    "f32": 4.0, "f16": 2.0, "bf16": 2.0, "q8_0": 34 / 32, "q5_1": 24 / 32, "q5_0": 22 / 32, "q4_1": 20 / 32,
    "q4_0": 18 / 32, "iq4_nl": 18 / 32,
}  # fmt: skip
_CELL_MULTIPLE = 256
_PROCESS_BYTES = 62 * 2**20
_VOCABULARY_BYTES_PER_TOKEN = 420
_BLOCK = re.compile(r"blk\.(\d{1,6})\.(.+)")
_RECURRENT = re.compile(r"ssm_conv1d|shortconv\.conv|time_mix_")
# ggml's ids of the types that llama.cpp has a faster layout for: Q4_0, Q4_K, IQ4_NL, MXFP4, and more on Arm.
# Its Arm layouts need the dot product instructions, which older cores lack and every core with i8mm has too.
_REPACKED = {"avx2": {2, 12, 20, 39}, "avx512": {10}, "dotprod": {2, 8, 12, 13, 14, 20, 39}}
_TILED = {10, 12}  # Q2_K and Q4_K, for which x86 has a tiled kernel that takes no repacked tensor.
# That kernel takes steps of 8 tokens or more. With AVX-512 it is as fast at once, and with AVX2 only in larger steps.
_REPACKED_STEP_AVX512, _REPACKED_STEP_AVX2 = 7, 24


@dataclass(frozen=True)
class Layer:
    weight_bytes: int
    read_bytes: int
    """What one token reads of the weights: of a mixture of experts, only those that it uses."""
    key_values: int = 0
    value_values: int = 0
    """The values that one token adds to the KV cache."""
    state_bytes: int = 0
    """The recurrent state that each sequence holds, whatever its length."""

    def kv_bytes(self, params: Params) -> int:
        cells = padded_cells(params.ctx_size)
        keys, values = BYTES_PER_VALUE[params.cache_type_k], BYTES_PER_VALUE[params.cache_type_v]
        return int(cells * (self.key_values * keys + self.value_values * values))


@dataclass(frozen=True)
class Shape:
    header: Header
    layers: tuple[Layer, ...]
    prediction_layers: tuple[Layer, ...]
    """The layers for multi-token prediction, which are otherwise not loaded."""
    input_bytes: int
    output_bytes: int
    tied: bool
    """Whether the output layer is the input embedding again."""

    @classmethod
    def of(cls, header: Header) -> "Shape":
        blocks: dict[int, dict[str, int]] = defaultdict(dict)
        rest = {}
        for tensor in header.tensors:
            if found := _BLOCK.fullmatch(tensor.name):
                blocks[int(found[1])][found[2]] = tensor.size_bytes
            else:
                rest[tensor.name] = tensor.size_bytes
        layers = [_layer(header, number, blocks[number]) for number in sorted(blocks)]
        trunk = header.number("block_count") - header.number("nextn_predict_layers")
        tied = "output.weight" not in rest
        inputs = sum(size for name, size in rest.items() if not name.startswith("output"))
        outputs = sum(rest.values()) - inputs
        if tied:
            outputs += rest.get("token_embd.weight", 0)
        return cls(header, tuple(layers[:trunk]), tuple(layers[trunk:]), inputs, outputs, tied)

    @property
    def state_bytes(self) -> int:
        return sum(layer.state_bytes for layer in self.layers)

    @property
    def state_cells(self) -> int:
        """How many KV cells at F16 are as large as one sequence's state."""
        return self.state_bytes // max(1, 2 * sum(layer.key_values + layer.value_values for layer in self.layers))

    @property
    def read_bytes(self) -> int:
        return sum(layer.read_bytes for layer in self.layers) + self.output_bytes


def padded_cells(cells: int) -> int:
    """What llama.cpp allocates when it is asked for this many KV cells."""
    return math.ceil(cells / _CELL_MULTIPLE) * _CELL_MULTIPLE


def head_sizes(header: Header, layer: int = -1) -> tuple[int, int]:
    default = header.number("embedding_length") // max(1, header.number("attention.head_count"))
    key, value = header.number("attention.key_length", default), header.number("attention.value_length", default)
    pattern = header.metadata.get(f"{header.architecture}.attention.sliding_window_pattern")
    if isinstance(pattern, tuple) and 0 <= layer < len(pattern) and pattern[layer]:
        return header.number("attention.key_length_swa", key), header.number("attention.value_length_swa", value)
    return key, value


def _layer(header: Header, number: int, tensors: dict[str, int]) -> Layer:
    size = sum(tensors.values())
    experts = sum(size for name, size in tensors.items() if "_exps." in name)
    read = size - experts + experts * header.number("expert_used_count") // max(1, header.number("expert_count"))
    is_recurrent = any(_RECURRENT.match(name) for name in tensors)
    attends = not is_recurrent or any(name.startswith("attn_k.") for name in tensors)
    shares = number >= header.number("block_count") - header.number("attention.shared_kv_layers")
    heads = header.number("attention.head_count_kv", header.number("attention.head_count", layer=number), number)
    key_size, value_size = head_sizes(header, number)
    if shares or not attends:
        key_size = value_size = 0
    if header.number("attention.key_length_mla"):
        value_size = 0  # In latent attention the values are a view of the keys.
    state_bytes = 4 * _state_values(header) if is_recurrent else 0
    return Layer(size, read, heads * key_size, heads * value_size, state_bytes)


def _state_values(header: Header) -> int:
    width = header.number("embedding_length")
    if head := header.number("wkv.head_size"):
        return width * (header.number("token_shift_count", 2) + head)
    if kept := header.number("shortconv.l_cache"):
        return width * (kept - 1)
    columns = max(0, header.number("ssm.conv_kernel", 4) - 1)
    if head := header.number("kda.head_dim"):
        return header.number("attention.head_count") * head * (3 * columns + head)
    inner, state = header.number("ssm.inner_size"), header.number("ssm.state_size")
    return columns * (inner + 2 * header.number("ssm.group_count") * state) + inner * state


def process_bytes(header: Header) -> int:
    return _PROCESS_BYTES + _VOCABULARY_BYTES_PER_TOKEN * header.vocabulary_size


def compute_bytes(header: Header, params: Params) -> int:
    """The buffer for one micro-batch's activations, its attention mask, and without flash attention its scores."""
    routed = header.number("expert_feed_forward_length") * header.number("expert_used_count")
    hidden = max(header.number("feed_forward_length"), routed)
    activations = 4 * (3 * hidden + 4 * header.number("embedding_length"))
    attention = params.ctx_size * (2 if params.flash_attn else 4 * (header.number("attention.head_count") + 1))
    return min(params.n_ubatch, params.ctx_size) * (activations + attention)


def state_copy_bytes(shape: Shape, params: Params) -> int:
    """A recurrent layer copies every sequence's state into that buffer, and computes the new ones beside them."""
    return 2 * params.slots * max((layer.state_bytes for layer in shape.layers), default=0)


def logits_bytes(header: Header, params: Params) -> int:
    """With samplers in the graph, llama.cpp also keeps whole rows for their logits, probabilities and tokens."""
    rows = 4 * params.slots if params.samples_in_graph else params.slots
    return 4 * rows * header.vocabulary_size


def gains_from_repacking(header: Header, features: tuple[str, ...]) -> bool:
    return 2 * _bytes_of_types(header, _repacked_types(features)) > header.weight_bytes


def max_repacked_step(header: Header, features: tuple[str, ...]) -> int | None:
    """There is a limit where most of what is repacked would otherwise go to the tiled kernel."""
    repacked = _repacked_types(features)
    tiled = repacked & _TILED if "avx2" in features else set()
    if 2 * _bytes_of_types(header, tiled) <= _bytes_of_types(header, repacked):
        return None
    return _REPACKED_STEP_AVX512 if "avx512" in features else _REPACKED_STEP_AVX2


def _repacked_types(features: tuple[str, ...]) -> set[int]:
    return {kind for feature in features for kind in _REPACKED.get(feature, ())}


def _bytes_of_types(header: Header, types: set[int]) -> int:
    return sum(tensor.size_bytes for tensor in header.tensors if tensor.ggml_type in types)
