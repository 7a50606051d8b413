"""A progress bar on stderr, for a terminal only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import llmkit
from llmkit.cli import output

if TYPE_CHECKING:
    from rich.progress import Progress


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[["llmkit.Progress"], None]]:
    """Yield a function that shows each stage of the work while it lasts."""
    bar: Progress | None = None

    def close() -> None:
        nonlocal bar
        if bar:
            bar.stop()
            output.bars_shown -= 1
        bar = None

    def show(progress: llmkit.Progress) -> None:
        nonlocal bar
        if bar and bar.tasks[0].description != progress.stage:
            close()
        if quiet or not output.is_terminal(output.STDERR) or 0 < progress.total <= progress.done:
            return close()
        if not bar:
            bar = _new_bar(progress.unit)
            bar.add_task(progress.stage, total=progress.total or None, completed=progress.done)
            bar.start()
            output.bars_shown += 1
        return bar.update(bar.task_ids[0], completed=progress.done)

    try:
        yield show
    finally:
        close()


def _new_bar(unit: str) -> "Progress":
    from rich import progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(binary_units=True) if unit == "bytes" else progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=output.console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
