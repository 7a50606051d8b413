"""The disk that holds a model: its free space, and whether it is fast enough to page weights from."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from llmkit.core.machine.system_text import command_output, file_text


@dataclass(frozen=True)
class Volume:
    free_bytes: int
    ssd: bool | None
    """None if the medium is unknown."""


def probe_volume(path: Path) -> Volume:
    existing = next(place for place in (path.resolve(), *path.resolve().parents) if place.exists())
    if sys.platform == "darwin":
        mount = next(place for place in (existing, *existing.parents) if place.is_mount())
        ssd = parse_diskutil(command_output("diskutil", "info", str(mount)))
    elif sys.platform == "win32":
        letter = existing.drive[:1]
        query = f"(Get-Partition -DriveLetter {letter} | Get-Disk | Get-PhysicalDisk).MediaType"
        ssd = (
            parse_media_type(command_output("powershell", "-NoProfile", "-Command", query))
            if letter.isalpha()
            else None
        )
    else:
        device = existing.stat().st_dev
        ssd = read_rotational(Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}"))
    return Volume(shutil.disk_usage(existing).free, ssd)


def read_rotational(device: Path) -> bool | None:
    """A partition's queue is its disk's, one folder up. A virtual disk says "rotational" whatever lies beneath."""
    disk = device.resolve()
    disk = disk if (disk / "queue").is_dir() else disk.parent
    if disk.name.startswith(("vd", "xvd", "loop", "nbd")):
        return None
    return {"0": True, "1": False}.get(file_text(disk / "queue" / "rotational"))


def parse_diskutil(text: str) -> bool | None:
    found = re.search(r"Solid State:\s+(Yes|No)", text)
    return found[1] == "Yes" if found else None


def parse_media_type(text: str) -> bool | None:
    return {"SSD": True, "HDD": False}.get(text.strip())
