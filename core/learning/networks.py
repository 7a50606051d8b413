"""The file of a small network that comes with llmkit: its arrays, and the words or features that index them.

Each array is stored as bytes with a scale, which makes the file a quarter of the size.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from llmkit.core.request import Vector


def load_network(path: Path) -> tuple[dict[str, Vector], list[str]]:
    with np.load(path) as stored:
        names = [name.removesuffix("_scale") for name in stored.files if name.endswith("_scale")]
        arrays = {name: stored[name].astype(np.float32) * stored[f"{name}_scale"] for name in names}
        return arrays, stored["vocabulary"].tobytes().decode().split()


def save_network(path: Path, arrays: Mapping[str, Vector], vocabulary: Sequence[str]) -> None:
    """No entry of the vocabulary may hold a space."""
    stored: dict[str, Any] = {"vocabulary": np.frombuffer(" ".join(vocabulary).encode(), np.uint8)}
    for name, array in arrays.items():
        scale = np.abs(array).max() / 127
        stored |= {name: np.round(array / scale).astype(np.int8), f"{name}_scale": scale}
    np.savez_compressed(path, **stored)
