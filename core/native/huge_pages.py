"""Huge pages for llama.cpp's large buffers.

Filling a gigabyte of fresh 4 KiB pages takes the kernel longer than repacking the weights into it. Most Linux systems
give huge pages only on request, and llama.cpp does not ask, so the buffers are found among the process's mappings.
"""

import ctypes
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from llmkit.core.native import library
from llmkit.core.plan.system_text import file_text

_LEAST_BYTES = 32 * 2**20
_ANONYMOUS = re.compile(r"^(\w+)-(\w+) rw-p 0+ 00:00 0 *$", re.MULTILINE)


def _large_mappings() -> set[tuple[int, int]]:
    ranges = ((int(start, 16), int(end, 16)) for start, end in _ANONYMOUS.findall(file_text(Path("/proc/self/maps"))))
    return {(start, end - start) for start, end in ranges if end - start >= _LEAST_BYTES}


@contextmanager
def huge_pages() -> Iterator[None]:
    """llama.cpp logs the size of a weight or cache buffer after it has allocated it, and before it fills it."""
    advice = getattr(mmap, "MADV_HUGEPAGE", None)
    before = _large_mappings()

    def advise(line: bytes) -> None:
        if advice and (b"model buffer size" in line or b"KV buffer size" in line):
            for start, size in _large_mappings() - before:
                ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), advice)

    library.listeners.append(advise)
    try:
        yield
    finally:
        library.listeners.remove(advise)
