"""Locks between processes. The system releases them when a process dies, so none is ever stale."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from llmkit.core.files import state_dir, writing


def lock(key: bytes, *, blocking: bool = True) -> FileLock:
    folder = state_dir("data") / "locks"
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / hashlib.sha256(key).hexdigest()[:16], blocking=blocking)


@contextmanager
def try_lock(keys: Sequence[bytes]) -> Iterator[bool]:
    """Yield whether all of them could be had at once."""
    with ExitStack() as held:
        try:
            for key in keys:
                held.enter_context(lock(key, blocking=False))
        except Timeout:
            is_held = False
        else:
            is_held = True
        yield is_held
