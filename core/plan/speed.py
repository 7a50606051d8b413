"""How fast a model should write. Each token reads the weights once, so the memory's speed sets the pace.

A token takes the bytes that it reads, divided by the speed of the memory that holds them, and 90 microseconds for each
layer. The range is 0.53 to 1.06 times that rate. A card is assumed to read 400 GB/s, and an SSD 1.5.
"""

import ctypes
import json
import re
import sys
import threading
import time
from contextlib import suppress

from llmkit.core.errors import WriteError
from llmkit.core.files import state_dir, write_atomically
from llmkit.core.machine.probe import Machine, probe_machine

FORMAT = 1
_PROBE_BYTES = 512 * 2**20  # Well beyond any processor's cache.
_TRIALS = 4
_CARD_BYTES_PER_SECOND, _SSD_BYTES_PER_SECOND = 400e9, 1.5e9
# By the chip's tier and generation. Where a chip is sold with two memory buses, this is the narrower.
_APPLE_GIGABYTES_PER_SECOND = {
    "": {1: 68, 2: 100, 3: 100, 4: 120, 5: 153},
    "Pro": {1: 200, 2: 200, 3: 150, 4: 273, 5: 307},
    "Max": {1: 400, 2: 400, 3: 300, 4: 410, 5: 460},
    "Ultra": {1: 800, 2: 800, 3: 800},
}
_LAYER_SECONDS = 90e-6
_LOW, _HIGH = 0.53, 1.06


def tokens_per_second(
    machine: Machine, bandwidth: float, *, layers: int, ram_bytes: float, vram_bytes: float = 0, paged_bytes: float = 0
) -> tuple[float, float]:
    """The range to expect from one stream with a short context. The bytes are those that one token reads."""
    seconds = (
        ram_bytes / bandwidth
        + vram_bytes / _gpu_bandwidth(machine)
        + paged_bytes / _SSD_BYTES_PER_SECOND
        + layers * _LAYER_SECONDS
    )
    low = max(0.01, round(_LOW / max(seconds, 1e-6), 2))
    return low, round(low * _HIGH / _LOW, 2)


def _gpu_bandwidth(machine: Machine) -> float:
    """An integrated GPU reads as fast as the CPU does, except on Apple's chips, whose CPU cannot fill the bus."""
    if not machine.gpu_shares_ram:
        return _CARD_BYTES_PER_SECOND
    if not (chip := re.match(r"Apple M([1-9]\d*) ?(Pro|Max|Ultra|)", machine.cpu)):
        return memory_bandwidth(machine, machine.cores)
    rates = _APPLE_GIGABYTES_PER_SECOND[chip[2]]
    return 1e9 * rates[min(int(chip[1]), max(rates))]  # A newer chip counts as the newest that is listed.


def memory_bandwidth(machine: Machine, threads: int) -> float:
    """In bytes a second: measured once for each processor and number of threads, and remembered."""
    path, key = state_dir("cache") / "bandwidth.json", f"{machine.cpu} x {threads}"
    known: dict[str, float] = {}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        record = json.loads(path.read_bytes())
        known = {name: value for name, value in record["rates"].items() if record["format"] == FORMAT and value > 0}
    if key not in known:
        known[key] = _measure(threads)
        with suppress(WriteError):
            write_atomically(path, json.dumps({"format": FORMAT, "rates": known}).encode())
    return known[key]


def _measure(threads: int) -> float:
    scan = (ctypes.cdll.msvcrt if sys.platform == "win32" else ctypes.CDLL(None)).memchr
    scan.argtypes = (ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t)
    share = max(2**20, min(_PROBE_BYTES, probe_machine().available_bytes // 4) // threads)
    blocks = [b"\x01" * share for _ in range(threads)]

    def trial() -> float:
        workers = [threading.Thread(target=scan, args=(block, 0, share)) for block in blocks]
        started = time.perf_counter()
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        return time.perf_counter() - started

    return share * threads / min(trial() for _ in range(_TRIALS))
