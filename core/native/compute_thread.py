"""The one thread that calls llama.cpp to compute.

OpenMP keeps a team of workers for each thread that has called it. Once those outnumber the cores, every team sleeps
at its barriers instead of spinning, which slows all inference for the rest of the process's life.
"""

import os
import threading
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue

from llmkit.core.interrupts import deferred_interrupt

_Calls = SimpleQueue[tuple[Callable[[], int], SimpleQueue[int | Exception]]]
_start_lock = threading.Lock()


def compute(call: Callable[[], int]) -> int:
    reply: SimpleQueue[int | Exception] = SimpleQueue()
    with _start_lock:
        calls = _calls(os.getpid())
    with deferred_interrupt():  # The caller must not free what the call is using.
        calls.put((call, reply))
        result = reply.get()
    if isinstance(result, Exception):
        raise result
    return result


@cache
def _calls(process_id: int) -> _Calls:
    """By process, since a fork has no threads."""
    calls: _Calls = SimpleQueue()

    def serve() -> None:
        while True:
            call, reply = calls.get()
            try:
                reply.put(call())
            except Exception as error:
                reply.put(error)

    threading.Thread(target=serve, name="llmkit-compute", daemon=True).start()
    return calls
