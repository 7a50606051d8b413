"""Safetensors to GGUF at the same precision, holding one tensor in memory at a time."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from llmkit.core.errors import ModelError
from llmkit.core.models.checkpoint import read_json, weight_names
from llmkit.core.models.safetensors import Array, SourceTensor, read_index
from llmkit.core.models.vocabulary import write_vocabulary
from llmkit.core.notices import OnProgress, Progress

_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA}


class Conversion:
    """Making one checks the config and tokenizer, so a model can be refused before its weights are fetched."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self._config = read_json(folder / "config.json")
        family = self._config.get("model_type")
        if family not in _ARCHITECTURES:
            known = ", ".join(_ARCHITECTURES)
            raise ModelError(f"{name} is a '{family}' model, and only {known} can be imported; choose a GGUF repo")
        self._architecture = _ARCHITECTURES[family]
        self._writer = gguf.GGUFWriter(None, gguf.MODEL_ARCH_NAMES[self._architecture])
        self._writer.add_name(name)
        with _understanding(name):
            _write_shape(self._writer, self._config)
            write_vocabulary(self._writer, folder, self._config)

    def write(self, target: Path, on_progress: OnProgress) -> None:
        tensors = self._tensors()
        sizes = []
        for name, tensor in tensors.items():
            kind, storage = ("F32", np.dtype("<f4")) if len(tensor.shape) == 1 else (tensor.dtype, tensor.storage)
            sizes.append(math.prod(tensor.shape) * storage.itemsize)
            self._writer.add_tensor_info(name, tensor.shape, storage, sizes[-1], gguf.GGMLQuantizationType[kind])
        try:
            self._writer.write_header_to_file(target)
            self._writer.write_kv_data_to_file()
            self._writer.write_ti_data_to_file()
            for count, (name, tensor) in enumerate(tensors.items(), 1):
                self._writer.write_tensor_data(self._values(name, tensor))
                on_progress(Progress("Converting", sum(sizes[:count]), sum(sizes)))
        finally:
            self._writer.close()

    def _tensors(self) -> dict[str, SourceTensor]:
        names = gguf.get_tensor_name_map(self._architecture, self._config["num_hidden_layers"])
        index = read_json(self._folder / "model.safetensors.index.json", required=False)
        files = set(index.get("weight_map", {}).values()) or weight_names(path.name for path in self._folder.iterdir())
        tensors = {}
        for file in sorted(files):
            for source, tensor in read_index(self._folder / Path(file).name).items():
                if source.endswith(".inv_freq"):  # llama.cpp computes these.
                    continue
                if not (name := names.get_name(source, try_suffixes=(".weight", ".bias"))):
                    raise ModelError(f"the tensor {source} has no place in a GGUF file; choose a GGUF repo")
                tensors[name] = tensor
        return tensors

    def _values(self, name: str, tensor: SourceTensor) -> Array:
        values = tensor.read_float32() if len(tensor.shape) == 1 else tensor.read()
        if ".attn_q." in name or ".attn_k." in name:
            # Hugging Face rotates a head's two halves against each other, and llama.cpp's Llama its adjacent pairs.
            halves = values.reshape(-1, 2, _head_size(self._config) // 2, *values.shape[1:])
            return halves.swapaxes(1, 2).reshape(values.shape)
        return values


@contextmanager
def _understanding(name: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ModelError(
            f"cannot make sense of the config or tokenizer of {name} ({error!r}); choose a GGUF repo"
        ) from error


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _write_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if (scaling := rope.get("rope_type", rope.get("type", "default"))) != "default":
        raise ModelError(f"'{scaling}' RoPE scaling cannot be imported; choose a GGUF repo")
    if config.get("quantization_config") or config.get("hidden_act", "silu") != "silu":
        raise ModelError("this checkpoint is already quantised or has an unusual activation; choose a GGUF repo")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads") or config["num_attention_heads"])
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(rope.get("rope_theta", config.get("rope_theta", 10000.0)))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
