"""Many short records under one instruction. Both sides get the same prompts, and must write about as much."""

from contextlib import AbstractContextManager
from functools import partial

from benchmarks.quality.cleanup import PLAIN_EXAMPLES, PLAIN_INSTRUCTION
from benchmarks.races.commands import llmkit_command, warm_batch
from benchmarks.races.race import Race, Result, Timed, Track, unequal_work
from benchmarks.races.servers import Server, our_server, peer_batch, peer_server
from benchmarks.samples.speech import questions

_SYSTEM = "\n\n".join([PLAIN_INSTRUCTION, *(f"Dictated: {said}\nWritten: {meant}" for said, meant in PLAIN_EXAMPLES)])
_MAX_TOKENS = 32
# As Qwen recommends. min_p is named because llama-server would otherwise use one of its own.
_SAMPLING = {"temperature": 0.7, "top_k": 20, "top_p": 0.8, "min_p": 0, "presence_penalty": 1.5, "seed": 1}


def _records(track: Track) -> list[str]:
    """If the questions run out they come again, behind a number so that no cache knows them."""
    count = track.records or 48
    texts = [row.text for row in questions(track.clones, count)]
    return texts + [f"{number}. {texts[number % len(texts)]}" for number in range(len(texts), count)]


def _result(job: str, ours: Timed[list[str]], theirs: Timed[list[str]]) -> Result:
    written = " against ".join(f"{sum(map(len, side.output)):,}" for side in (ours, theirs))
    details = f"{ours.seconds:.1f} against {theirs.seconds:.1f} s; {written} characters"
    caveat = unequal_work(ours.output, theirs.output)
    return Result(job, "llama-server, warm", theirs.seconds / ours.seconds, details, caveat)


def _run(track: Track) -> list[Result]:
    texts = _records(track)

    def ours() -> Timed[list[str]]:
        batch = warm_batch(llmkit_command(track, "run", "--system", _SYSTEM, "--max-tokens", str(_MAX_TOKENS)), texts)
        return Timed(batch.seconds, [result.get("text") or "" for result in batch.output])

    sides = track.in_turn(ours, lambda: peer_batch(track, [("system", _SYSTEM)], texts, max_tokens=_MAX_TOKENS))
    return [_result(f"`run`, {len(texts):,} short records under one instruction", *sides)]


def _serve(track: Track, *, is_sampled: bool = False) -> list[Result]:
    texts, options = _records(track), {"max_tokens": _MAX_TOKENS, **(_SAMPLING if is_sampled else {})}

    def batch(serving: AbstractContextManager[Server]) -> Timed[list[str]]:
        with serving as server:
            return server.warm_batch([("system", _SYSTEM)], texts, track.clients, **options)

    sides = track.in_turn(lambda: batch(our_server(track)), lambda: batch(peer_server(track, track.slots)))
    job = f"`serve`, {len(texts):,} short records from {track.clients} clients"
    return [_result(f"{job}, sampled as Qwen recommends" if is_sampled else job, *sides)]


RACES = [
    Race("run", "llama-server", _run),
    Race("serve", "llama-server", _serve),
    Race("sampled", "llama-server", partial(_serve, is_sampled=True)),
]
