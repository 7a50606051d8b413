"""Print the figures of docs/quality.md, with their standard errors, as the rows of a Markdown table."""

import math
import sys
import time
from typing import Any

import llmkit
from benchmarks import command_line
from benchmarks.command_line import BenchmarkError
from benchmarks.quality import cleanup, fields, labels, schemas, search, tags, task_changes, tasks
from benchmarks.quality.benchmark import Benchmark, Trial
from benchmarks.quality.figures import in_words
from benchmarks.samples.drawing import evenly

_FAMILIES = (labels, fields, schemas, search, cleanup, tags, task_changes, tasks)
BENCHMARKS: dict[str, Benchmark[Any]] = {each.name: each for family in _FAMILIES for each in family.BENCHMARKS}


def main() -> None:
    parser = command_line.Parser("benchmarks.quality", __doc__, BENCHMARKS)
    parser.add_argument("--rows", type=command_line.positive, metavar="N", help="for each benchmark, if it has so many")
    parser.add_argument("--no-plain", action="store_true", help="skip the ordinary prompts")
    options = parser.parse_args()
    names = command_line.selected(options.names, BENCHMARKS)
    # A wrong name of a model should be refused before the first row, even if that row needs no model.
    with llmkit.Engine(llmkit.locate(options.model).path) as engine:
        command_line.print_heading("Job", "Data", "Rows", "Figure", "Ordinary prompt")
        for name in names:
            _print_row(BENCHMARKS[name], Trial(engine, options.data), options.rows, with_plain=not options.no_plain)


def _print_row(benchmark: Benchmark[Any], trial: Trial, count: int | None, *, with_plain: bool) -> None:
    started = time.perf_counter()
    if not (rows := benchmark.sample(trial.clones, count or benchmark.rows)):
        raise BenchmarkError(f"the data of {benchmark.name} has no rows; delete its clone, so that it is fetched again")
    figures, plain_figures = in_words(benchmark.measure(trial, rows)), ""
    seconds = f"{time.perf_counter() - started:.0f} s"
    if with_plain and benchmark.plain:
        started = time.perf_counter()
        some = evenly(rows, math.ceil(len(rows) * benchmark.plain_share))
        plain_figures = f"{in_words(benchmark.plain(trial, some))} (rows: {len(some)})"
        seconds += f", and {time.perf_counter() - started:.0f} s for the ordinary prompt"
    command_line.print_row(benchmark.job, benchmark.data, str(len(rows)), figures, plain_figures)
    print(f"{benchmark.name}: {seconds}", file=sys.stderr)


if __name__ == "__main__":
    command_line.run(main)
