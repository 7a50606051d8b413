"""Reading a checkpoint's tensors one at a time, with NumPy alone."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from llmkit.core.errors import ModelError

Array: TypeAlias = np.ndarray[Any, Any]

MAX_HEADER_BYTES = 64 * 2**20
# NumPy has no bfloat16, so its bits travel as integers.
_STORAGE = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class SourceTensor:
    path: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    @property
    def storage(self) -> np.dtype[Any]:
        if self.dtype not in _STORAGE:
            raise ModelError(f"{self.path.name} holds {self.dtype} weights; choose a repo in F32, F16 or BF16")
        return np.dtype(_STORAGE[self.dtype])

    def read(self) -> Array:
        return np.fromfile(self.path, self.storage, math.prod(self.shape), offset=self.offset).reshape(self.shape)

    def read_float32(self) -> Array:
        values = self.read()
        return (values.astype(np.uint32) << 16).view(np.float32) if self.dtype == "BF16" else values.astype(np.float32)


def read_index(path: Path) -> dict[str, SourceTensor]:
    try:
        return _read_index(path)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ModelError(f"{path} is not a valid safetensors file ({error}); download it again") from error


def _read_index(path: Path) -> dict[str, SourceTensor]:
    file_bytes = path.stat().st_size
    with path.open("rb") as file:
        header_bytes = int.from_bytes(file.read(8), "little")
        if header_bytes > min(MAX_HEADER_BYTES, file_bytes - 8):
            raise ValueError(f"it claims a header of {header_bytes} bytes")
        entries = json.loads(file.read(header_bytes))
    entries.pop("__metadata__", None)
    tensors = {}
    for name, entry in entries.items():
        start, end = entry["data_offsets"]
        tensor = SourceTensor(path, 8 + header_bytes + start, entry["dtype"], tuple(entry["shape"]))
        if not all(type(number) is int and number >= 0 for number in (start, end, *tensor.shape)):
            raise ValueError(f"{name} has a shape or offset that is not a whole number")
        if tensor.dtype in _STORAGE and end - start != math.prod(tensor.shape) * tensor.storage.itemsize:
            raise ValueError(f"the size of {name} does not match its shape")
        if 8 + header_bytes + end > file_bytes:
            raise ValueError(f"it ends inside {name}")
        tensors[name] = tensor
    return tensors
