"""What the installed llama.cpp was built for, told from its files: loading it takes longer than a whole plan."""

import os
from importlib.util import find_spec
from pathlib import Path

_BACKENDS = {"ggml-cuda": "cuda", "ggml-hip": "rocm", "ggml-vulkan": "vulkan", "ggml-metal": "metal"}


def library_folder() -> Path | None:
    if folder := os.environ.get("LLAMA_CPP_LIB_PATH"):
        return Path(folder)
    package = find_spec("llama_cpp")
    return Path(package.origin).with_name("lib") if package and package.origin else None


def gpu_backends() -> frozenset[str]:
    folder = library_folder()
    names = [path.name for path in folder.glob("*ggml-*")] if folder else []
    return frozenset(backend for stem, backend in _BACKENDS.items() if any(stem in name for name in names))
