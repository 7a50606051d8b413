"""The limits that Linux control groups (containers, systemd units) put on this process."""

from collections.abc import Iterator
from pathlib import Path

from llmkit.core.machine.system_text import file_text


def cpu_limit(root: Path = Path("/")) -> float | None:
    """How many cores' worth of time the tightest enclosing group allows."""
    limits = []
    for folder in _groups(root, "cpu"):
        values = file_text(folder / "cpu.max").split() or [
            file_text(folder / f"cpu.cfs_{n}_us") for n in ("quota", "period")
        ]
        if len(values) == 2 and all(value.isdigit() and int(value) for value in values):
            limits.append(int(values[0]) / int(values[1]))
    return min(limits, default=None)


def memory_room_bytes(root: Path = Path("/")) -> int | None:
    """What the tightest enclosing group has left. The file cache counts as free, since the kernel gives it back."""
    rooms = []
    for folder in _groups(root, "memory"):
        limit = file_text(folder / "memory.max") or file_text(folder / "memory.limit_in_bytes")
        used = file_text(folder / "memory.current") or file_text(folder / "memory.usage_in_bytes")
        if limit.isdigit() and used.isdigit():
            stat = dict(line.partition(" ")[::2] for line in file_text(folder / "memory.stat").splitlines())
            cache = sum(int(stat.get(f"total_{key}") or stat.get(key, "0")) for key in ("active_file", "inactive_file"))
            rooms.append(max(0, int(limit) - max(0, int(used) - cache)))
    return min(rooms, default=None)


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """Our group's folder and its ancestors. In a container only the top one may exist, and it is then our own."""
    for line in file_text(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = root / "sys/fs/cgroup" / (controller if controllers else "")
            path = Path(group.lstrip("/"))
            yield from (mount / ancestor for ancestor in (path, *path.parents))
