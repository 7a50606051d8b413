"""Standard input, read by a thread, where a slow writer would hold up finished results."""

import os
import queue
import select
import stat
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

import llmkit
from llmkit.cli import output, windows_console

T = TypeVar("T")
_STDIN = 0
_SILENT_SECONDS = 3
_ITEMS_AHEAD = 64


def is_redirected() -> bool:
    """Whether stdin is a pipe, a socket or a file, rather than a terminal, the null device or closed."""
    try:
        return not stat.S_ISCHR(os.fstat(_STDIN).st_mode)
    except OSError:
        return False


def chunks(cure: str = "") -> Iterator[bytes]:
    """Stdin's bytes as they come. If none come for a while, a notice says so and ends with `cure`."""
    if os.isatty(_STDIN):
        output.notice("reading the terminal; end the input with Ctrl-D")
    timer = threading.Timer(_SILENT_SECONDS, output.notice, [f"still waiting for input on stdin{cure}"])
    timer.daemon = True
    if cure and not os.isatty(_STDIN):
        timer.start()
    try:
        while chunk := _read():
            timer.cancel()
            yield chunk
    finally:
        timer.cancel()


def whole(cure: str, encoding: str | None, sheet: str | None) -> str:
    """All of stdin as one text."""
    gathered = bytearray()
    for chunk in chunks(cure):
        gathered += chunk
        if len(gathered) > llmkit.MAX_INPUT_BYTES:
            break
    data = bytes(gathered)
    if document := llmkit.converted_document(data, "stdin", sheet):
        return document.text
    return llmkit.decode_text(data, "stdin", encoding)


def _read() -> bytes:
    while True:
        try:
            return windows_console.read_line() if windows_console.is_console(_STDIN) else os.read(_STDIN, 65536)
        except BlockingIOError:
            select.select([_STDIN], [], [])
        except OSError as error:
            raise llmkit.InputError(f"cannot read stdin: {error.strerror}; pipe or redirect text into it") from error


class ReadAhead(Generic[T]):
    """The items of a source that may block, with a way to ask whether the next one has come."""

    def __init__(self, items: Iterable[T]) -> None:
        self._queue: queue.Queue[list[T] | Exception] = queue.Queue(_ITEMS_AHEAD)
        threading.Thread(target=self._fill, args=[items], daemon=True).start()

    def ready(self) -> bool:
        if self._queue.empty():
            time.sleep(0)  # The reading thread may only be waiting for its turn.
        return not self._queue.empty()

    def __iter__(self) -> Iterator[T]:
        while entry := self._queue.get():
            if isinstance(entry, Exception):
                raise entry
            yield from entry

    def _fill(self, items: Iterable[T]) -> None:
        try:
            for item in items:
                self._queue.put([item])
            self._queue.put([])
        except Exception as error:
            self._queue.put(error)
