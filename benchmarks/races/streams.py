"""One reply at a time. llmkit does not speculate here, so that both sides take a step for each token."""

import json
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple

from benchmarks.command_line import BenchmarkError
from benchmarks.races.commands import failure, in_background, llmkit_command, output_of
from benchmarks.races.race import Race, Result, Track
from benchmarks.races.servers import Server, our_server, peer_server

_TOKENS = 192
_SERVED_TOKENS = 64
_SUBJECTS = ["a lighthouse", "the old mill", "two foxes", "winter", "her first voyage", "an empty station"]


class _Waits(NamedTuple):
    first_token: float
    later_token: float


def _counting(track: Track) -> list[str]:
    """A command that streams exactly as many tokens as llama-bench computes. The trial also warms the model's file."""
    flags = ["--raw", "--no-stdin", "--no-speculate", "--max-tokens", str(_TOKENS)]
    command = llmkit_command(track, "run", *flags, "11, 12, 13, 14, 15,")
    if json.loads(output_of([*command, "--json"]))["generated_tokens"] != _TOKENS:
        raise BenchmarkError(f"the model stops counting before {_TOKENS} tokens; race its stream with another model")
    return command


def _our_speed(command: list[str]) -> float:
    """Tokens a second, from the first to the last as they come out of a pipe."""
    arrivals = []
    with TemporaryFile() as log:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, bufsize=0) as process:
            while process.stdout and process.stdout.read(4096):
                arrivals.append(time.perf_counter())
        if process.returncode or len(arrivals) < _TOKENS / 4:
            log.seek(0)
            raise failure(command, log.read().decode(errors="replace") or "its tokens did not come one by one")
    return (_TOKENS - 1) / (arrivals[-1] - arrivals[0])


def _peer_speed(track: Track) -> float:
    command = [*track.peer_command("llama-bench"), "-p", "0", "-n", str(_TOKENS), "-r", "1", "-o", "json"]
    return float(json.loads(output_of(command))[0]["avg_ts"])


def _race(track: Track, command: list[str], job: str) -> list[Result]:
    ours, theirs = track.in_turn(lambda: _our_speed(command), lambda: _peer_speed(track))
    return [Result(job, "llama-bench", ours / theirs, f"{ours:.1f} against {theirs:.1f} tokens a second")]


def _alone(track: Track) -> list[Result]:
    return _race(track, _counting(track), f"one stream of {_TOKENS} tokens")


def _beside_a_busy_core(track: Track) -> list[Result]:
    command = _counting(track)
    with in_background([sys.executable, "-c", "while True: pass"]):
        return _race(track, command, f"one stream of {_TOKENS} tokens, while another process takes a core")


def _story(server: Server, subject: str) -> _Waits:
    """The subject comes first, so that the prompts share little that a cache could hold."""
    prompt = f"{subject.capitalize()}: write a long story about that, in plain words, for a child of nine."
    started, arrivals, finish_reason = time.perf_counter(), [], None
    with server.chat([], prompt, max_tokens=_SERVED_TOKENS, stream=True) as response:
        for line in response:
            for choice in json.loads(line[6:]).get("choices", []) if line.startswith(b"data: {") else []:
                finish_reason = choice.get("finish_reason")
                if choice["delta"].get("content"):
                    arrivals.append(time.perf_counter())
    if finish_reason != "length" or len(arrivals) < 2:
        raise BenchmarkError(f"{server.name} ended a story before {_SERVED_TOKENS} tokens; try another model")
    return _Waits(arrivals[0] - started, (arrivals[-1] - arrivals[0]) / (_SERVED_TOKENS - 1))


def _served(track: Track) -> list[Result]:
    """The first story only warms the servers."""
    pairs = []
    with our_server(track, "--no-speculate") as ours, peer_server(track, slots=1) as theirs:
        for subject in _SUBJECTS:
            pairs.append(track.in_turn(partial(_story, ours, subject), partial(_story, theirs, subject)))
            track = replace(track, peer_starts=not track.peer_starts)
    results = []
    for part, job in enumerate(["`serve`, one client's first token", "`serve`, each later token of its stream"]):
        own, other = (median(waits[part] for waits in side) for side in zip(*pairs[1:], strict=True))
        results.append(Result(job, "llama-server", other / own, f"{own * 1000:.1f} against {other * 1000:.1f} ms"))
    return results


RACES = [
    Race("stream-alone", "llama-bench", _alone),
    Race("stream-busy", "llama-bench", _beside_a_busy_core),
    Race("stream-served", "llama-server", _served),
]
