"""One short memo from the shell. Each side's time includes its start-up."""

from pathlib import Path
from tempfile import TemporaryDirectory

import llmkit
from benchmarks.races.commands import llmkit_command, output_of
from benchmarks.races.jobs import cleanup_turns
from benchmarks.races.race import Race, Result, Timed, Track, timed

# llmkit loads its language model only when in doubt, so the two memos take very different times.
_MEMOS = {
    "that needs no model": "um so we we need to send the report by friday",
    "that needs the model": "um please book the the van for thursday no wait friday and uh tell the driver",
}
_WARM_UP = "uh we can paint the the shed on monday no wait tuesday and um ask the neighbour"


def _prompt(track: Track, memo: str) -> str:
    """In the model's own chat template. The peer adds any start token itself."""
    messages = [llmkit.Message(role, text) for role, text in cleanup_turns()] + [llmkit.Message("user", memo)]
    with llmkit.Engine(track.model) as engine:
        tokens = engine.encode(llmkit.Request(messages))
        start = engine.tokenizer.encode("", bos=True)
        return engine.tokenizer.decode(tokens[len(start) :], special=True)


def _result(kind: str, peer: str, ours: Timed[str], theirs: Timed[str]) -> Result:
    replies = [" ".join(side.output.replace("[end of text]", "").replace("|", " ").split()) for side in (ours, theirs)]
    details = f'{ours.seconds:.2f} against {theirs.seconds:.2f} s; "{replies[0]}" against "{replies[1]}"'
    caveat = "" if all(replies) else "one side wrote nothing"
    return Result(f"`cleanup` from the shell, one memo {kind}", peer, theirs.seconds / ours.seconds, details, caveat)


def _memos(track: Track) -> list[Result]:
    return [result for kind, memo in _MEMOS.items() for result in _memo(track, kind, memo)]


def _memo(track: Track, kind: str, memo: str) -> list[Result]:
    prompt = _prompt(track, memo)
    flags = ["-c", "512", "--temp", "0", "-no-cnv", "--no-warmup", "--no-display-prompt"]
    peer = [*track.peer_command("llama-completion"), *flags]
    whole = [*peer, "-n", "64", "-p", prompt]
    with TemporaryDirectory() as folder:
        # These first runs also bring both sides' files into memory, and let each save its examples.
        cache = ["--prompt-cache", str(Path(folder, "examples"))]
        output_of([*peer, *cache, "-n", "1", "-p", prompt.partition(memo)[0]])
        output_of(llmkit_command(track, "cleanup", "--text", _WARM_UP))
        ours, theirs = track.in_turn(
            lambda: timed(lambda: output_of(llmkit_command(track, "cleanup", "--text", memo))),
            lambda: timed(lambda: output_of(whole)),
        )
        cached = timed(lambda: output_of([*whole, *cache, "--prompt-cache-ro"]))
    return [
        _result(kind, "llama-completion", ours, theirs),
        _result(kind, "llama-completion, with a prompt cache", ours, cached),
    ]


RACES = [Race("memo", "llama-completion", _memos)]
