"""Trying native work in a child process first, since a call into llama.cpp can be neither stopped nor bounded."""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress

from llmkit.core.interrupts import deferred_interrupt

_STUCK_SECONDS = 60
_fork_lock = threading.Lock()  # From Python 3.12 on, filelock refuses a fork while another thread is in one.


def exceeds(work: Callable[[], object], *, cpu_seconds: int, memory_bytes: int) -> bool:
    """Whether `work` takes more than this, or crashes. False where the system cannot try it."""
    if sys.platform == "win32":
        return False
    import psutil

    address_space = psutil.Process().memory_info().vms + memory_bytes
    with deferred_interrupt(), warnings.catch_warnings(action="ignore"):  # Python warns of a fork beside threads.
        try:
            with _fork_lock:
                child = os.fork()
            if not child:
                _try(work, cpu_seconds, address_space)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        except OSError:
            return False
    # The alarm means that the child waited for a lock that another thread held, which says nothing about the work.
    return status not in (0, -signal.SIGALRM)


def _try(work: Callable[[], object], cpu_seconds: int, address_space: int) -> None:
    """The child's whole life. An ordinary error is left for the parent to meet itself."""
    status = 0
    try:
        import resource

        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        for number in (signal.SIGINT, signal.SIGALRM, signal.SIGABRT, signal.SIGSEGV):
            signal.signal(number, signal.SIG_DFL)
        signal.alarm(_STUCK_SECONDS)
        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: cpu_seconds, resource.RLIMIT_AS: address_space}
        for kind, limit in limits.items():
            with suppress(OSError, ValueError):  # It is lower already, or this system does not enforce it.
                resource.setrlimit(kind, (limit, limit))
        work()
    except MemoryError:
        status = 1
    finally:
        os._exit(status)
