"""Safetensors to GGUF at the same precision, holding one tensor in memory at a time."""

import math
import re
from pathlib import Path

import gguf
import numpy as np

from llmkit.core.errors import ModelError
from llmkit.core.models.convert import families
from llmkit.core.models.convert.checkpoint import read_json, understanding, weight_names
from llmkit.core.models.convert.safetensors import Array, SourceTensor, read_index
from llmkit.core.models.convert.vocabulary import write_vocabulary
from llmkit.core.notices import OnProgress, Progress

_UNUSED = re.compile(r"\.inv_freq$|position_ids$|^pooler\.|^cls\.")
_ALWAYS_F32 = ("position_embd.weight", "token_types.weight")


class Conversion:
    """Making one checks the config and tokenizer, so a model can be refused before its weights are fetched."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        self._config = read_json(folder / "config.json")
        self._family = families.family_of(self._config, name)
        self._writer = writer = gguf.GGUFWriter(None, self._family.architecture)
        writer.add_name(name)
        with understanding(name):
            values = families.hyperparameters(self._config)
            pooling = read_json(folder / "1_Pooling" / "config.json", required=False)
            if pooling.get("pooling_mode_cls_token"):
                values["pooling_type"] = int(gguf.PoolingType.CLS)
            add = {int: writer.add_uint32, float: writer.add_float32, bool: writer.add_bool, str: writer.add_string}
            for key, value in values.items():
                add[type(value)](f"{self._family.architecture}.{key}", value)  # type: ignore[operator]
            self._rope_divisors = np.array(families.rope_divisors(self._config), np.float32)
            write_vocabulary(writer, folder, self._config)

    def write(self, target: Path, on_progress: OnProgress) -> None:
        with understanding(self._name):
            tensors = self._tensors()
        sizes = []
        for name, tensor in tensors.items():
            kind, storage = ("F32", np.dtype("<f4")) if _is_f32(name, tensor) else (tensor.dtype, tensor.storage)
            sizes.append(math.prod(tensor.shape) * storage.itemsize)
            self._writer.add_tensor_info(name, tensor.shape, storage, sizes[-1], gguf.GGMLQuantizationType[kind])
        if (divisors := self._rope_divisors).size:
            self._writer.add_tensor_info("rope_freqs.weight", divisors.shape, divisors.dtype, divisors.nbytes)
        try:
            self._writer.write_header_to_file(target)
            self._writer.write_kv_data_to_file()
            self._writer.write_ti_data_to_file()
            for count, (name, tensor) in enumerate(tensors.items(), 1):
                self._writer.write_tensor_data(self._values(name, tensor))
                on_progress(Progress("Converting", sum(sizes[:count]), sum(sizes)))
            if divisors.size:
                self._writer.write_tensor_data(divisors)
        finally:
            self._writer.close()

    def _tensors(self) -> dict[str, SourceTensor]:
        architecture = next(key for key, name in gguf.MODEL_ARCH_NAMES.items() if name == self._family.architecture)
        names = gguf.get_tensor_name_map(architecture, self._config["num_hidden_layers"])
        index = read_json(self._folder / "model.safetensors.index.json", required=False)
        files = set(index.get("weight_map", {}).values()) or weight_names(path.name for path in self._folder.iterdir())
        tensors = {}
        for file in sorted(files):
            for source, tensor in read_index(self._folder / Path(file).name).items():
                source = re.sub(r"\.gamma$", ".weight", re.sub(r"\.beta$", ".bias", source.removeprefix("bert.")))
                if _UNUSED.search(source):
                    continue
                if not (name := names.get_name(source, try_suffixes=(".weight", ".bias"))):
                    raise ModelError(f"the tensor {source} has no place in a GGUF file; choose a GGUF repo")
                tensors[name] = tensor
        for name, shape in families.matrix_shapes(self._config).items():
            if name not in tensors or sorted(tensors[name].shape) != sorted(shape):
                raise ModelError(f"{self._name} lacks the tensor {name}, or its config misstates it; download it again")
        return tensors

    def _values(self, name: str, tensor: SourceTensor) -> Array:
        values = tensor.read_float32() if _is_f32(name, tensor) else tensor.read()
        if self._family.interleaves_rope and (".attn_q." in name or ".attn_k." in name):
            halves = values.reshape(-1, 2, families.head_size(self._config) // 2, *values.shape[1:])
            return halves.swapaxes(1, 2).reshape(values.shape)
        return values


def _is_f32(name: str, tensor: SourceTensor) -> bool:
    return len(tensor.shape) == 1 or name in _ALWAYS_F32
