"""A Hugging Face checkpoint: a folder of safetensors with their config and tokenizer."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from llmkit.core.errors import ModelError

_WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_DESCRIPTIONS = (
    "config.json",
    "generation_config.json",
    "model.safetensors.index.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    "tokenizer.model",
    "tokenizer_config.json",
    "chat_template.jinja",
)


def weight_names(names: Iterable[str]) -> list[str]:
    return sorted(filter(_WEIGHTS.fullmatch, names))


def description_names(names: Iterable[str]) -> list[str]:
    """The small files, which tell whether the weights are worth fetching."""
    return [name for name in names if name in _DESCRIPTIONS]


@contextmanager
def understanding(name: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RuntimeError) as error:
        raise ModelError(
            f"cannot make sense of the config or tokenizer of {name} ({error!r}); choose a GGUF repo"
        ) from error


def read_json(path: Path, *, required: bool = True) -> dict[str, Any]:
    if not required and not path.exists():
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError as error:
        raise ModelError(f"the model has no {path.name}, so it cannot be imported; choose a GGUF repo") from error
    except (OSError, ValueError, TypeError) as error:
        raise ModelError(f"cannot read {path} ({error}); download it again") from error


def weight_bytes(folder: Path) -> int:
    return sum((folder / name).stat().st_size for name in weight_names(path.name for path in folder.iterdir()))
