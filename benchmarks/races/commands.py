"""Starting the programs of both sides."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from benchmarks.command_line import BenchmarkError
from benchmarks.races.race import WARM_UP, Timed, Track, timed


def llmkit_command(track: Track, name: str, *arguments: str) -> list[str]:
    return [sys.executable, "-m", "llmkit", name, "-m", str(track.model), *arguments]


def failure(command: Sequence[str], errors: str) -> BenchmarkError:
    program = "llmkit" if command[0] == sys.executable else Path(command[0]).name
    last_words = errors.strip().rpartition("\n")[2] or "it gave no reason"
    return BenchmarkError(f"{program} failed ({last_words}); check that it runs this model by itself")


def output_of(command: Sequence[str]) -> str:
    done = _finished(command, "")
    if done.returncode:
        raise failure(command, done.stderr)
    return done.stdout


def warm_batch(command: Sequence[str], texts: Sequence[str], warm_up: str = WARM_UP) -> Timed[list[dict[str, Any]]]:
    """llmkit's result for each text. The time includes its start-up, after an earlier run has saved its prefix."""
    _results(command, [warm_up])
    return timed(lambda: _results(command, texts))


def _results(command: Sequence[str], texts: Sequence[str]) -> list[dict[str, Any]]:
    """A record that fails has a result too, which then counts as a wrong answer."""
    done = _finished([*command, "--jsonl", "--json"], "".join(f"{json.dumps({'text': text})}\n" for text in texts))
    results = [json.loads(line) for line in done.stdout.split("\n") if line]
    if len(results) != len(texts):
        raise failure(command, done.stderr)
    return results


def _finished(command: Sequence[str], stdin: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", errors="replace", check=False)


@contextmanager
def in_background(command: Sequence[str], log: IO[bytes] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process:
        try:
            yield process
        finally:
            process.kill()
