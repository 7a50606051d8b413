"""How the core tells its caller things that are not results."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

log = logging.getLogger("llmkit")
log.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Progress:
    """How far one slow stage (a download, a conversion, a batch, a thought) has come."""

    stage: str
    done: int
    total: int
    """0 where it is not known."""
    unit: Literal["bytes", "inputs", "tokens"] = "bytes"


OnProgress = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """The default `OnProgress`."""


@dataclass(frozen=True)
class Diagnostic:
    """Something that the engine did: a load, a scheduling step, or a use of the cache."""

    kind: Literal["load", "schedule", "cache"]
    event: str
    details: Mapping[str, Any]


class Tracer:
    def __init__(self, receiver: Callable[[Diagnostic], None] | None = None) -> None:
        self.receiver = receiver

    def __call__(self, kind: Literal["load", "schedule", "cache"], event: str, **details: Any) -> None:
        if self.receiver:
            with suppress(Exception):  # Watching the engine must not be able to break it.
                self.receiver(Diagnostic(kind, event, details))


def format_size(size_bytes: float) -> str:
    return f"{size_bytes / 2**30:.1f} GiB" if size_bytes >= 2**30 else f"{size_bytes / 2**20:.0f} MiB"


def first_names(names: list[str], most: int = 5) -> str:
    """For a notice, which must stay one line however many there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
