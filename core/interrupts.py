"""Ctrl-C around native code.

A KeyboardInterrupt raised inside a ctypes callback is swallowed, and one raised between two native calls leaves
our records out of step with llama.cpp's. So it is noted, and raised once the block has ended.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _Noted(list[int]):
    def __call__(self, number: int, frame: object) -> None:
        self.append(number)


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Yield a function that says whether Ctrl-C has been pressed since the block began."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield lambda: False
        return
    if isinstance(handler, _Noted):  # An enclosing block sees to it, and must hear of it at once.
        yield lambda: bool(handler)
        return
    received = _Noted()
    signal.signal(signal.SIGINT, received)
    try:
        yield lambda: bool(received)
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            handler(signal.SIGINT, None)
