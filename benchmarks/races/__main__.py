"""Race llmkit against llama.cpp's own programs, and print the rows of docs/speed.md. Run nothing else meanwhile."""

import argparse
import shlex
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median, median_low

import llmkit
from benchmarks import command_line
from benchmarks.command_line import positive
from benchmarks.races import batches, jobs, memo, streams
from benchmarks.races.race import Result, Track, peer_program

RACES = {race.name: race for family in (batches, jobs, memo, streams) for race in family.RACES}


def main() -> None:
    options = _options()
    races = [RACES[name] for name in command_line.selected(options.names, RACES)]
    for race in races:
        peer_program(options.peer, race.program)
    model = llmkit.locate(options.model).path
    track = Track(
        model=model,
        params=llmkit.plan(model).params,
        peer=options.peer,
        clones=options.data,
        records=options.records,
        clients=options.clients,
        slots=options.slots,
        server_flags=options.server_flags,
    )
    command_line.print_heading("Job", "Peer", "Times as fast", "llmkit against the peer")
    for race in races:
        started = time.perf_counter()
        rounds = [race.run(replace(track, peer_starts=number % 2 == 1)) for number in range(options.rounds)]
        for results in zip(*rounds, strict=True):
            _print_row(results)
        print(f"{race.name}: {time.perf_counter() - started:.0f} s", file=sys.stderr)


def _options() -> argparse.Namespace:
    parser = command_line.Parser("benchmarks.races", __doc__, RACES)
    add = parser.add_argument
    add("--peer", type=Path, required=True, metavar="FOLDER", help="has llama-server, llama-bench and llama-completion")
    add("--rounds", type=positive, default=1, metavar="N", help="the median counts (default: 1)")
    add("--slots", type=positive, default=4, metavar="N", help="of llama-server (default: 4; on a GPU, try 64)")
    add("--records", type=positive, metavar="N", help="in each batch, if its data has so many (on a GPU, try 1000)")
    add(
        "--clients", type=positive, default=16, metavar="N", help="of serve and sampled (default: 16; on a GPU, try 64)"
    )
    add(
        "--server-flags",
        type=shlex.split,
        default=[],
        metavar="FLAGS",
        help="more flags for llama-server, as in --server-flags='--kv-unified --backend-sampling'",
    )
    return parser.parse_args()


def _print_row(rounds: Sequence[Result]) -> None:
    """The details are those of the middle round."""
    ratios = [result.ratio for result in rounds]
    middle = rounds[ratios.index(median_low(ratios))]
    spread = f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(rounds) > 1 else ""
    caveats = "".join(f", but {each}" for each in dict.fromkeys(result.caveat for result in rounds) if each)
    command_line.print_row(middle.job, middle.peer, f"{median(ratios):.2f}{spread}{caveats}", middle.details)


if __name__ == "__main__":
    command_line.run(main)
