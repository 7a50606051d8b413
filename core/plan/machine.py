"""What this process can use of the machine."""

import os
from dataclasses import dataclass

from llmkit.core.plan import cgroup


@dataclass(frozen=True)
class Machine:
    cores: int
    available_bytes: int


def probe_machine() -> Machine:
    import psutil

    logical = os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else logical
    # Two threads on one core's vector units are slower than one, so physical cores count.
    cores = min(psutil.cpu_count(logical=False) or logical, allowed, int(cgroup.cpu_limit() or logical))
    available = psutil.virtual_memory().available
    room = cgroup.memory_room_bytes()
    return Machine(max(1, cores), available if room is None else min(available, room))
