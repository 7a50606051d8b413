"""What this process can use of the machine."""

import os
import platform
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from llmkit.core.machine import cgroup
from llmkit.core.machine.build import gpu_backends
from llmkit.core.machine.gpus import Gpu, find_gpus
from llmkit.core.machine.system_text import command_output, file_text
from llmkit.core.machine.volume import Volume, probe_volume
from llmkit.core.settings import Settings

_FEATURES = {"avx2": "avx2", "avx512f": "avx512", "asimd": "neon", "neon": "neon", "asimddp": "dotprod"}
_WINDOWS_FEATURES = {40: "avx2", 41: "avx512", 43: "dotprod"}


@dataclass(frozen=True)
class Machine:
    cores: int
    available_bytes: int
    total_bytes: int = 0
    swap_free_bytes: int = 0
    os: str = ""
    cpu: str = ""
    features: tuple[str, ...] = ()
    gpus: tuple[Gpu, ...] = ()
    volume: Volume | None = None
    """The one that holds the model."""
    idle_bytes: int | None = None
    """On macOS, how much of the available memory can be had without compressing or swapping other programs."""

    def ram_budget(self, settings: Settings) -> int:
        return max(0, self.available_bytes - (settings.ram_reserve_mb << 20))

    def vram_budgets(self, settings: Settings) -> list[int]:
        return [gpu.free_bytes * (100 - settings.vram_reserve_percent) // 100 for gpu in self.gpus if gpu.usable]

    @property
    def gpu_shares_ram(self) -> bool:
        return any(gpu.shares_ram and gpu.usable for gpu in self.gpus)

    def with_memory(self, ram_mb: int | None, vram_mb: int | None) -> "Machine":
        """Another machine like this one. Nothing is known of its disk."""
        machine = self
        if ram_mb is not None:
            machine = replace(machine, available_bytes=ram_mb << 20, total_bytes=ram_mb << 20)
            machine = replace(machine, volume=None, idle_bytes=None)
        if vram_mb is not None:
            gpu = Gpu("given by --vram", "any", vram_mb << 20, vram_mb << 20, measured=False, usable=True)
            machine = replace(machine, gpus=(gpu,) if vram_mb else ())
        return machine


def probe_machine(model: Path | None = None, *, every_gpu: bool = False) -> Machine:
    """Asking a GPU's driver is slow, so one that this build cannot use is looked for only with `every_gpu`."""
    import psutil

    logical = os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else logical
    # Two threads on one core's vector units are slower than one, so physical cores count.
    cores = min(psutil.cpu_count(logical=False) or logical, allowed, int(cgroup.cpu_limit() or logical))
    memory, room = psutil.virtual_memory(), cgroup.memory_room_bytes()
    cpu, features = _processor()
    # macOS keeps its memory full and makes room on demand, so only what is wired down is out of reach.
    is_mac = sys.platform == "darwin"
    available = memory.total - getattr(memory, "wired", 0) if is_mac else memory.available
    return Machine(
        cores=max(1, cores),
        available_bytes=available if room is None else min(available, room),
        total_bytes=memory.total,
        swap_free_bytes=psutil.swap_memory().free if every_gpu else 0,
        os=f"{platform.system()} {platform.machine()}",
        cpu=cpu,
        features=features,
        gpus=find_gpus(gpu_backends(), memory.total, only_usable=not every_gpu),
        volume=probe_volume(model) if model else None,
        idle_bytes=memory.available if is_mac else None,
    )


def parse_cpuinfo(text: str) -> tuple[str, tuple[str, ...]]:
    fields = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in text.splitlines())}
    flags = (fields.get("flags") or fields.get("Features", "")).split()
    return fields.get("model name", platform.machine()), tuple(sorted({_FEATURES[f] for f in flags if f in _FEATURES}))


def _processor() -> tuple[str, tuple[str, ...]]:
    is_arm = platform.machine().lower() in ("arm64", "aarch64")
    if sys.platform == "darwin":
        report = command_output("sysctl", "-in", "machdep.cpu.brand_string", "machdep.cpu.leaf7_features")
        name, _, flags = report.partition("\n")
        return name, ("dotprod", "neon") if is_arm else parse_cpuinfo(f"flags: {flags.lower()}")[1]
    if sys.platform == "win32":
        import ctypes

        present = ctypes.windll.kernel32.IsProcessorFeaturePresent
        features = tuple(name for number, name in _WINDOWS_FEATURES.items() if present(number))
        return platform.processor(), (*features, "neon") if is_arm else features
    return parse_cpuinfo(file_text(Path("/proc/cpuinfo"), 8192).partition("\n\n")[0])
