"""Reading what the system says about itself. Whatever cannot be read is empty, and counts as unknown."""

from pathlib import Path
from shutil import which

_TIMEOUT_SECONDS = 10


def file_text(path: Path, most: int = -1) -> str:
    try:
        with path.open(errors="replace") as file:
            return file.read(most).strip()
    except OSError:
        return ""


def command_output(*command: str) -> str:
    if not which(command[0]):
        return ""
    import subprocess

    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
