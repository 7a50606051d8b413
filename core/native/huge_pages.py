"""Huge pages for llama.cpp's large buffers.

Filling a gigabyte of fresh 4 KiB pages takes the kernel longer than repacking the weights into it. Most Linux systems
give huge pages only on request, and llama.cpp does not ask, so the buffers are found among the process's mappings.
"""

import ctypes
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

from llmkit.core.machine.system_text import file_text
from llmkit.core.native import library

_LEAST_BYTES = 32 * 2**20
_POPULATE_WRITE, _MOST_THREADS = 23, 8
_BUFFER = re.compile(rb"CPU(?:_REPACK)? +(?:model|KV) buffer size = +([\d.]+) MiB")
_ANONYMOUS = re.compile(r"^(\w+)-(\w+) rw-p 0+ 00:00 0 *$", re.MULTILINE)


def _large_mappings() -> set[tuple[int, int]]:
    ranges = ((int(start, 16), int(end, 16)) for start, end in _ANONYMOUS.findall(file_text(Path("/proc/self/maps"))))
    return {(start, end - start) for start, end in ranges if end - start >= _LEAST_BYTES}


def _madvise(start: int, size: int, advice: int) -> None:
    ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), advice)


def _populate(start: int, size: int) -> None:
    """llama.cpp would fault the pages in on one core, which in a virtual machine can take seconds."""
    share = size // min(len(os.sched_getaffinity(0)), _MOST_THREADS) // mmap.PAGESIZE * mmap.PAGESIZE
    threads = [
        Thread(target=_madvise, args=(at, share, _POPULATE_WRITE))
        for at in range(start, start + size - share + 1, share)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@contextmanager
def huge_pages() -> Iterator[None]:
    """llama.cpp logs the size of a weight or cache buffer after it has allocated it, and before it fills it."""
    advice = getattr(mmap, "MADV_HUGEPAGE", None)
    before = _large_mappings()

    def advise(line: bytes) -> None:
        if advice and (logged := _BUFFER.search(line)):
            for start, size in _large_mappings() - before:
                _madvise(start, size, advice)
                is_that_buffer = abs(size - float(logged[1]) * 2**20) < _LEAST_BYTES
                if is_that_buffer:
                    _populate(start, size)

    library.listeners.append(advise)
    try:
        yield
    finally:
        library.listeners.remove(advise)
