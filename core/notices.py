"""How the core tells its caller things that are not results."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

log = logging.getLogger("llmkit")
log.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Progress:
    """How far one slow stage (a download, a conversion) has come."""

    stage: str
    done_bytes: int
    total_bytes: int


OnProgress = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """The default `OnProgress`."""


def format_size(size_bytes: float) -> str:
    return f"{size_bytes / 2**30:.1f} GiB" if size_bytes >= 2**30 else f"{size_bytes / 2**20:.0f} MiB"
