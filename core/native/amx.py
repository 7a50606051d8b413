"""Keeping llama.cpp from its AMX kernels, which crash on recent Xeons where an older GCC compiled them.

GCC 12, for one, drops most of the setup of AMX's tiles as unused, and the first batch then ends in a segmentation
fault. A build does not say whether it has the fault, so every build uses its ordinary repacked kernels.
"""

import ctypes
import sys
from itertools import count, takewhile
from typing import Any

from llmkit.core.native.library import llama

_CPU_DEVICE = 0  # GGML_BACKEND_DEVICE_TYPE_CPU
_POINTER = ctypes.c_void_p


def has_amx() -> bool:
    return sys.platform == "linux" and b"AMX_INT8 = 1" in llama.llama_print_system_info()


def disable_amx() -> None:
    """llama.cpp has no setting for it, so AMX is taken off its list of the CPU's extra buffer types."""
    if not has_amx():
        return
    types = _extra_buffer_types()
    listed = takewhile(bool, (types[index] for index in count()))
    name_of = _function("ggml_backend_buft_name", ctypes.c_char_p, _POINTER)
    kept = [each for each in listed if name_of(each) != b"AMX"]
    for index, each in enumerate([*kept, None]):
        types[index] = each


def _extra_buffer_types() -> Any:
    """llama.cpp's own array, which ends with a null pointer."""
    device = _function("ggml_backend_dev_by_type", _POINTER, ctypes.c_int)(_CPU_DEVICE)
    backend = _function("ggml_backend_dev_backend_reg", _POINTER, _POINTER)(device)
    find = _function("ggml_backend_reg_get_proc_address", _POINTER, _POINTER, ctypes.c_char_p)
    address = find(backend, b"ggml_backend_dev_get_extra_bufts")
    return ctypes.CFUNCTYPE(ctypes.POINTER(_POINTER), _POINTER)(address)(device)


def _function(name: str, result: Any, *arguments: Any) -> Any:
    """One of ggml's functions that llama-cpp-python does not wrap."""
    return ctypes.CFUNCTYPE(result, *arguments)((name, llama.llama_cpp._lib))
