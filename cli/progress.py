"""A progress bar on stderr, for a terminal only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import llmkit
from llmkit.cli import output

if TYPE_CHECKING:
    from rich.progress import Progress


@contextmanager
def transfer_bar(quiet: bool) -> Iterator[Callable[["llmkit.Progress"], None]]:
    """Yield a function that shows each stage of a pull while it lasts."""
    bar: Progress | None = None

    def close() -> None:
        nonlocal bar
        if bar:
            bar.stop()
        bar = None

    def show(progress: llmkit.Progress) -> None:
        nonlocal bar
        if bar and bar.tasks[0].description != progress.stage:
            close()
        if quiet or not output.is_terminal(output.STDERR) or 0 < progress.total_bytes <= progress.done_bytes:
            return close()
        if not bar:
            bar = _new_transfer_bar()
            bar.add_task(progress.stage, total=progress.total_bytes or None, completed=progress.done_bytes)
            bar.start()
        return bar.update(bar.task_ids[0], completed=progress.done_bytes)

    try:
        yield show
    finally:
        close()


def _new_transfer_bar() -> "Progress":
    from rich import progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(binary_units=True),
        progress.TimeRemainingColumn(),
        console=output.console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
