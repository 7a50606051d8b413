"""The machine's GPUs, from what their drivers print."""

import os
import platform
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, replace
from pathlib import Path

from llmkit.core.machine.system_text import command_output, file_text

_AMD = "0x1002"
_LARGE_MAC_BYTES = 36 * 2**30
_NVIDIA_QUERY = ("--query-gpu=index,uuid,name,memory.total,memory.free", "--format=csv,noheader,nounits")


@dataclass(frozen=True)
class Gpu:
    name: str
    backend: str
    total_bytes: int
    free_bytes: int
    measured: bool = True
    """False where the free memory is an estimate."""
    shares_ram: bool = False
    usable: bool = False
    """Whether this build of llama.cpp can use it."""


def find_gpus(built: Set[str], ram_bytes: int, *, only_usable: bool) -> tuple[Gpu, ...]:
    is_apple = sys.platform == "darwin" and platform.machine() == "arm64"
    probes: dict[str, Callable[[], Iterable[Gpu]]] = {
        "cuda": lambda: parse_nvidia(
            command_output("nvidia-smi", *_NVIDIA_QUERY), ram_bytes, os.environ.get("CUDA_VISIBLE_DEVICES")
        ),
        "rocm": lambda: read_amd(Path("/sys/class/drm")),
        "metal": lambda: [apple_gpu(ram_bytes)] if is_apple else [],
        "vulkan": lambda: parse_vulkan(command_output("vulkaninfo")),
    }
    found: list[Gpu] = []
    for backend, probe in probes.items():
        if backend in built or not only_usable:
            # Vulkan lists again the cards that a maker's own backend drives.
            usable = backend in built and not any(gpu.usable for gpu in found)
            found += [replace(gpu, usable=usable) for gpu in probe()]
    return tuple(found)


def parse_nvidia(text: str, ram_bytes: int, visible: str | None = None) -> Iterator[Gpu]:
    for row in re.finditer(r"^(\d+), (\S+), (.+), (\S+), (\S+)\s*$", text, re.MULTILINE):
        index, uuid, name, total, free = row.groups()
        names = [part.strip() for part in (visible or "").split(",") if part.strip()]
        if visible is None or any(part == index or uuid.startswith(part) for part in names):
            if total.isdigit() and free.isdigit():
                yield Gpu(name, "cuda", int(total) << 20, int(free) << 20)
            else:  # Boards whose GPU uses the system's memory print [N/A].
                yield Gpu(name, "cuda", ram_bytes, ram_bytes // 2, measured=False, shares_ram=True)


def read_amd(drm: Path) -> Iterator[Gpu]:
    for card in sorted(path for path in drm.glob("card*") if path.name[4:].isdigit()):
        vendor, total, used, name = (
            file_text(card / "device" / name)
            for name in ("vendor", "mem_info_vram_total", "mem_info_vram_used", "product_name")
        )
        if vendor == _AMD and total.isdigit() and used.isdigit():
            yield Gpu(name or f"AMD {card.name}", "rocm", int(total), int(total) - int(used))


def apple_gpu(ram_bytes: int) -> Gpu:
    """Metal lets a process use about two thirds of the memory, and three quarters on large machines."""
    share = ram_bytes * 3 // 4 if ram_bytes > _LARGE_MAC_BYTES else ram_bytes * 2 // 3
    return Gpu("Apple silicon", "metal", share, share, measured=False, shares_ram=True)


def parse_vulkan(text: str) -> Iterator[Gpu]:
    for device in re.split(r"^GPU\d+:\s*$", text, flags=re.MULTILINE)[1:]:
        name, kind = (re.search(rf"{key}\s*= (.+)", device) for key in ("deviceName", "deviceType"))
        heaps = re.split(r"memoryHeaps\[\d+\]:", device.partition("memoryTypes")[0])[1:]
        local = [dict(re.findall(r"(size|budget)\s*= (\d+)", heap)) for heap in heaps if "DEVICE_LOCAL" in heap]
        if name and kind and "GPU" in kind[1] and (local := [heap for heap in local if "size" in heap]):
            heap = max(local, key=lambda heap: int(heap["size"]))
            free = int(heap.get("budget", heap["size"]))
            yield Gpu(name[1].strip(), "vulkan", int(heap["size"]), free, "budget" in heap, "INTEGRATED" in kind[1])
